/* global element, formatDuration, formatSize, plainWords, timeline */
'use strict';

const REFRESH_MS = 1000;
const main = document.querySelector('main');
const trouble = document.getElementById('trouble');
const dialog = document.querySelector('dialog');

// The sign-in token (`pass`) comes in the link's fragment, which no server sees.
// It is not kept in a cookie, since those go to every other port of the host too.
function takePass() {
  if (!location.hash.startsWith('#pass=')) return;
  localStorage.setItem('pass', decodeURIComponent(location.hash.slice('#pass='.length)));
  history.replaceState(null, '', location.pathname);
}

async function ask(what, id) {
  const response = await fetch(`page/${what}?id=${encodeURIComponent(id)}`, {
                     headers: {Authorization: `Bearer ${localStorage.getItem('pass')}`},
                   }).catch(() => {
    throw new Error('The tracker does not answer. Still trying.');
  });
  const answer = await response.json();
  if (response.ok) return answer;
  throw Object.assign(new Error(answer.error), {isRefusal: response.status < 500});
}

const count = number => number.toLocaleString('en');
const hasEnded = job => job.finish_time_ms > 0;
const timeOf = (job, now) => formatDuration((job.finish_time_ms || now) - job.submit_time_ms);
const note = text => element('p', {class: 'note'}, text);
const badge = state => element('span', {class: `state ${state}`}, plainWords(state));
const section = (title, ...content) => element('section', {}, element('h2', {}, title), ...content);
const outOf = (some, all) => `${count(some)} of ${count(all)}`;
const meter = (value, max) => element('progress', {value, max: max || 1});

// `columns` gives each heading the function that makes its cell.
function table(rows, columns) {
  const cells = Object.values(columns);
  return element(
      'div', {class: 'scroll'},
      element(
          'table', {},
          element('tr', {}, Object.keys(columns).map(heading => element('th', {}, heading))),
          rows.map(row => element('tr', {}, cells.map(cell => element('td', {}, cell(row)))))));
}

function facts(entries) {
  return element(
      'dl', {},
      Object.entries(entries).map(
          ([name, value]) =>
              element('div', {}, element('dt', {}, name), element('dd', {}, value))));
}

// For the cluster or a worker.
const memoryOf = ({used_resources: used, resources: all}) =>
    `${formatSize(used.memory_bytes)} of ${formatSize(all.memory_bytes)}`;
const unitsOf = ({used_resources: used, resources: all}) =>
    Object.entries(all.units)
        .map(([name, units]) => `${name} ${outOf(used.units[name] || 0, units)}`)
        .join(', ');

function jobsTable({jobs, jobs_shown: most, now}) {
  if (jobs.length === 0) return note('No jobs yet. Start one with jobtracker submit.');
  return [
    table(jobs, {
      Job: job => element('a', {href: `#${job.job_id}`, class: 'name'}, job.name || job.job_id),
      State: job => badge(job.state),
      Progress: job => meter(job.progress, 1),
      Maps: job => outOf(job.maps.succeeded, job.maps.total),
      Time: job => timeOf(job, now),
      User: job => job.user,
      Queue: job => job.queue,
      ID: job => job.job_id,
    }),
    jobs.length >= most &&
        note(`At most ${most} active and ${
            most} ended jobs are shown. For all: jobtracker job list`),
  ];
}

function overview(data) {
  const {cluster} = data;
  return [
    cluster.store_error !== '' && element('pre', {class: 'failure'}, cluster.store_error),
    facts({
      'Workers': count(cluster.workers),
      'Map slots in use': outOf(cluster.used_map_slots, cluster.map_slots),
      'Reduce slots in use': outOf(cluster.used_reduce_slots, cluster.reduce_slots),
      'Memory reserved': memoryOf(cluster),
      'Active jobs': count(cluster.active_jobs),
      'Waiting tasks': count(cluster.pending_tasks),
    }),
    section('Jobs', jobsTable(data)),
    section('Queues', table(data.queues, {
              'Queue': queue => queue.name,
              'Jobs': queue => count(queue.jobs),
              'Slots in use': queue => count(queue.used_slots),
              'Waiting tasks': queue => count(queue.pending_tasks),
              'Weight': queue => queue.weight,
              'Min': queue => queue.min_slots,
              'Max': queue => queue.max_slots || 'none',
            })),
    section(
        'Workers',
        data.workers.length === 0 ?
            note('None yet. Start one with jobtracker worker.') :
            table(data.workers, {
              'Host': worker => worker.host,
              'State':
                  worker => [badge(worker.state), worker.problem !== '' && note(worker.problem)],
              'Map slots': worker =>
                  [meter(worker.used_map_slots, worker.map_slots),
                   outOf(worker.used_map_slots, worker.map_slots)],
              'Reduce slots': worker => outOf(worker.used_reduce_slots, worker.reduce_slots),
              'Memory': memoryOf,
              'Enforcement': worker => plainWords(worker.enforcement),
              'Resources': unitsOf,
              'Labels': worker =>
                  Object.entries(worker.labels).map(label => label.join('=')).join(', '),
              'Rack': worker => worker.rack,
            }),
        data.has_more_workers && note('For the rest: jobtracker cluster workers')),
  ];
}

function failuresOf({failed, failures}) {
  return section(
      `Failed attempts: ${count(failures)}`, table(failed.reverse(), {
        Attempt: ({attempt_id: id}) => element(
            'button', {'data-attempt': id, 'title': 'Show its standard error'},
            id.split('_').slice(3).join('_')),
        Host: attempt => attempt.host,
        Why: attempt => element('span', {class: 'name'}, attempt.message.split('\n')[0]),
      }),
      failures > failed.length && note(`These are the last ${failed.length}.`));
}

function jobPage(data) {
  const {job, now} = data;
  const phases =
      [['Maps', job.maps], ['Reduces', job.reduces]].filter(([, tasks]) => tasks.total > 0);
  const counters = Object.entries(job.counters)
                       .flatMap(
                           ([group, values]) => Object.entries(values).map(
                               ([name, value]) => ({group, name, value})));
  return [
    element('h1', {}, job.name || job.job_id, ' ', badge(job.state)),
    facts({
      ID: job.job_id,
      Time: timeOf(job, now),
      User: job.user,
      Queue: job.queue,
      Priority: plainWords(job.priority)
    }),
    job.failure !== '' && element('pre', {class: 'failure'}, job.failure),
    table(phases, {
      Tasks: ([name]) => name,
      Progress: ([, tasks]) => meter(tasks.progress, 1),
      Done: ([, tasks]) => outOf(tasks.succeeded, tasks.total),
      Running: ([, tasks]) => count(tasks.running),
      Waiting: ([, tasks]) => count(tasks.pending),
      Failed: ([, tasks]) => count(tasks.failed),
    }),
    data.obstacles.length > 0 &&
        section('Why tasks wait', data.obstacles.map(line => element('p', {}, line))),
    section(
        'Timeline', timeline(data.attempts, now),
        !data.are_all_attempts &&
            note('These are the latest attempts, and older ones that still run.')),
    data.usage !== '' &&
        section('Usage', [data.usage, ...data.advice].map(line => element('p', {}, line))),
    data.costs.length > 0 &&
        section('What maps cost', data.costs.map(line => element('p', {}, line))),
    data.failures > 0 && failuresOf(data),
    counters.length > 0 &&
        section('Counters', table(counters, {
                  Counter: counter => counter.name,
                  Value: counter => count(counter.value),
                  Group: counter => counter.group.replace(/^org\.apache\.hadoop\..*\./, ''),
                })),
  ];
}

// Updates `old` in place to match `fresh`, reusing its nodes where possible, so that a
// refresh does not lose a selection, the focus, a tooltip or a click.
function update(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  const attributesOf = node => [...node.attributes].map(({name}) => name).join();
  if (old.nodeName !== fresh.nodeName || !old.attributes ||
      attributesOf(old) !== attributesOf(fresh)) {
    old.replaceWith(fresh);
    return;
  }
  for (const {name, value} of fresh.attributes) {
    if (name === 'style')
      old.style.cssText = value;
    else
      old.setAttribute(name, value);
  }
  const olds = [...old.childNodes];
  const freshes = [...fresh.childNodes];
  freshes.forEach((child, i) => i < olds.length ? update(olds[i], child) : old.append(child));
  olds.slice(freshes.length).forEach(child => child.remove());
}

let latestRefresh = 0;
async function refresh() {
  const thisRefresh = ++latestRefresh;
  takePass();
  const id = location.hash.slice(1);
  let delay = REFRESH_MS;
  try {
    const began = Date.now();
    const data = await ask(id ? 'job' : 'overview', id);
    if (thisRefresh !== latestRefresh) return;
    update(main, element('main', {}, id ? jobPage(data) : overview(data)));
    trouble.hidden = true;
    // A tracker that is slow to answer is asked less often.
    delay = Math.max(delay, 5 * (Date.now() - began));
    if (id && hasEnded(data.job)) return;
  } catch (error) {
    if (thisRefresh !== latestRefresh) return;
    trouble.textContent = error.message;
    trouble.hidden = false;
    if (error.isRefusal) main.replaceChildren();
  }
  setTimeout(() => thisRefresh === latestRefresh && !document.hidden && refresh(), delay);
}

async function showLog(id) {
  const [title, remark, text] = ['h2', 'p', 'pre'].map(tag => dialog.querySelector(tag));
  title.textContent = `Standard error of ${id}`;
  remark.textContent = text.textContent = '';
  dialog.showModal();
  try {
    const log = await ask('log', id);
    text.textContent = log.text;
    if (!log.text) remark.textContent = 'It logged nothing.';
    if (!log.is_whole) remark.textContent = 'This is its end. For more: jobtracker job logs';
  } catch (error) {
    remark.textContent = error.message;
  }
}

main.addEventListener(
    'click', ({target}) => target.dataset.attempt && showLog(target.dataset.attempt));
window.addEventListener('hashchange', refresh);
document.addEventListener('visibilitychange', refresh);
refresh();
