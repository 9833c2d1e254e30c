// The first view: the cluster, its current jobs, its queues and its workers.

/* global badge, count, element, facts, formatDuration, formatSize, jobsTable, meter, note, outOf,
   plainWords, prose, section, table, word */
/* exported overviewView */
'use strict';

// For the cluster or a worker.
const memoryOf = ({used_resources: used, resources: all}) =>
    `${formatSize(used.memory_bytes)} of ${formatSize(all.memory_bytes)}`;
const unitsOf = ({used_resources: used, resources: all}) =>
    Object.entries(all.units)
        .map(([name, units]) => `${name} ${outOf(used.units[name] || 0, units)}`)
        .join(', ');

function clusterFacts({cluster, free_slots: freeSlots}) {
  const slots = kind => {
    const [used, free] = [cluster[`used_${kind}_slots`], freeSlots[kind]];
    const unusable = cluster[`${kind}_slots`] - used - free;
    return `${count(used)} in use, ${count(free)} free` +
        (unusable > 0 ? `, ${count(unusable)} out of service` : '');
  };
  return facts({
    'Workers': count(cluster.workers),
    'Map slots': slots('map'),
    'Reduce slots': slots('reduce'),
    'Memory reserved': memoryOf(cluster),
    'Active jobs': count(cluster.active_jobs),
    'Waiting tasks': count(cluster.pending_tasks),
  });
}

function jobSections({active_jobs: active, more_active_jobs: more, ended_jobs: ended, now}) {
  if (active.length + ended.length === 0) {
    return section('Jobs', note('No jobs yet. Start one with jobtracker submit.'));
  }
  const link = (href, text) => element('nav', {}, element('a', {href}, text));
  return [
    section(
        'Active jobs', active.length > 0 ? jobsTable(active, now) : note('None.'),
        more > 0 &&
            link('#jobs?states=PREP,RUNNING', `All ${count(active.length + more)} active jobs`)),
    ended.length > 0 && section('Last to end', jobsTable(ended, now), link('#jobs', 'All jobs')),
  ];
}

function queuesTable(queues) {
  return table(queues, queue => queue.name, {
    'Queue': queue => prose(queue.name),
    'Jobs': queue => count(queue.jobs),
    'Slots in use': queue => count(queue.used_slots),
    'Waiting tasks': queue => count(queue.pending_tasks),
    'Weight': queue => queue.weight,
    'Min': queue => queue.min_slots,
    'Max': queue => queue.max_slots || 'none',
  });
}

function workerState(worker, {now, longest_normal_silence_ms: longestSilence}) {
  const silence = now - worker.last_heard_time_ms;
  const isSilent = silence > longestSilence;
  return [
    badge(isSilent && worker.state === 'ACTIVE' ? 'SILENT' : worker.state),
    isSilent && note(`last heard ${formatDuration(silence)} ago`),
    worker.problem !== '' && prose(note(worker.problem)),
  ];
}

function workerSlots(worker, kind) {
  const [used, all] = [worker[`used_${kind}_slots`], worker[`${kind}_slots`]];
  if (worker.state !== 'ACTIVE') return `${count(used)} in use, none free`;
  return [meter(used / (all || 1), 'Slots in use'), outOf(used, all)];
}

function workersTable(data) {
  const {workers} = data;
  if (workers.length === 0) return note('None yet. Start one with jobtracker worker.');
  return table(workers, worker => worker.worker_id, {
    'Host': worker => word(worker.host),
    'State': worker => workerState(worker, data),
    'Map slots': worker => workerSlots(worker, 'map'),
    'Reduce slots': worker => workerSlots(worker, 'reduce'),
    'Memory': memoryOf,
    'Enforcement': worker => plainWords(worker.enforcement),
    'Resources': worker => unitsOf(worker) !== '' && prose(unitsOf(worker)),
    'Labels': ({labels}) => Object.entries(labels).map(label => word(label.join('='))),
    'Rack': worker => word(worker.rack),
  });
}

function overviewView() {
  return {
    route: 'overview',
    parameters: () => ({}),
    title: () => 'Overview',
    render: data =>
        [data.cluster.store_error !== '' &&
             element('pre', {class: 'failure'}, data.cluster.store_error),
         clusterFacts(data),
         jobSections(data),
         section('Queues', queuesTable(data.queues)),
         section(
             'Workers', workersTable(data),
             data.has_more_workers && note('For the rest: jobtracker cluster workers')),
  ],
  };
}
