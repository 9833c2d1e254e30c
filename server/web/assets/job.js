// A job's page.

/* global badge, count, element, facts, formatDate, hasEnded, jobLinks, linkToAttempt, meter,
   nameOf, note, outOf, plainWords, prose, section, setbacksOf, table, timeOf, timeline */
/* exported jobView */
'use strict';

function paragraphs(title, lines) {
  return lines.length > 0 && section(title, lines.map(line => element('p', {}, line)));
}

function jobFacts(job, now) {
  return facts({
    'ID': job.job_id,
    'Submitted': formatDate(job.submit_time_ms),
    'Ended': hasEnded(job) && formatDate(job.finish_time_ms),
    'Time': timeOf(job, now),
    'User': job.user,
    'Queue': job.queue,
    'Priority': plainWords(job.priority),
    'Retries': job.run > 0 && count(job.run),
    'Key': job.key,
    'Output': job.output,
    'After': jobLinks(job.after),
    'Waits for': !hasEnded(job) && jobLinks(job.waits_for),
    'Stopped by': job.stopped_by !== '' && jobLinks([job.stopped_by]),
  });
}

// It leads to the task's last failure, if the page has that.
function failedTaskNote({job: {failed_task_id: id}, given_up: givenUp}) {
  const last =
      givenUp.find(({attempt_id: its}) => its.startsWith(id.replace('task', 'attempt') + '_'));
  return id !== '' &&
      element(
             'p', {}, 'It failed over ', last ? element('a', {href: linkToAttempt(last)}, id) : id);
}

function tasksTable(job) {
  if (job.state === 'PREP' && job.maps.total === 0) {
    return element('p', {}, 'Its input is not planned yet.');
  }
  const stages =
      [['Maps', job.maps], ['Reduces', job.reduces]].filter(([, tasks]) => tasks.total > 0);
  return stages.length > 0 && table(stages, ([name]) => name, {
           Tasks: ([name]) => name,
           Progress: ([name, tasks]) =>
               meter(hasEnded(job) ? tasks.succeeded / tasks.total : tasks.progress, name),
           Done: ([, tasks]) => outOf(tasks.succeeded, tasks.total),
           Running: ([, tasks]) => count(tasks.running),
           Waiting: ([, tasks]) => count(tasks.pending),
           Failed: ([, tasks]) => count(tasks.failed),
           Killed: ([, tasks]) => count(tasks.killed),
         });
}

function unreachableNote(hosts) {
  return hosts.length > 0 &&
      element(
             'p', {class: 'failure'},
             `The tracker has lost touch with the workers on ${hosts.join(', ')}. `,
             'Their attempts count as running until they return or expire.');
}

function countersTable(counters) {
  return table(counters, ({group, name}) => JSON.stringify([group, name]), {
    Counter: counter => prose(counter.name),
    Value: counter => count(BigInt(counter.value)),
    Group: counter => prose(counter.group.replace(/^org\.apache\.hadoop\..*\./, '')),
  });
}

function jobPage(data) {
  const {job, now} = data;
  return [
    element('h1', {}, nameOf(job), ' ', badge(job.activity)),
    jobFacts(job, now),
    job.failure !== '' && element('pre', {class: 'failure'}, job.failure),
    failedTaskNote(data),
    unreachableNote(data.unreachable_hosts),
    tasksTable(job),
    paragraphs('Warnings', job.warnings),
    paragraphs('Why tasks wait', data.obstacles),
    section(
        'Timeline', timeline(data.attempts, now, linkToAttempt),
        !data.are_all_attempts &&
            note('These are the latest attempts, and older ones that still run.')),
    setbacksOf(data),
    data.usage !== '' && paragraphs('Usage', [data.usage, ...data.advice]),
    job.maps.total > 0 && paragraphs('What maps cost', data.costs),
    data.counters.length > 0 && section('Counters', countersTable(data.counters)),
  ];
}

function jobView(id) {
  return {
    route: 'job',
    // An ended job changes only if it is retried.
    parameters: shown => shown && hasEnded(shown.job) ? {id, ended_run: shown.job.run} : {id},
    title: ({job}) => `${badge(job.activity).textContent}: ${nameOf(job)}`,
    render: jobPage,
  };
}
