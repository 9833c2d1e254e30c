/* global element, formatDuration, formatSize, plainWords */
/* exported timeline */
'use strict';

const LEGEND = {
  NODE_LOCAL: 'node-local',
  RACK_LOCAL: 'rack-local',
  OFF_RACK: 'off-rack',
  NONE: 'reduce, or no locations',
  FAILED: 'failed',
  KILLED: 'killed',
};

// Attempts that overlap in time go on different lanes.
function packIntoLanes(attempts, endOf) {
  const lanes = [];
  for (const attempt of attempts.sort((a, b) => a.start_time_ms - b.start_time_ms)) {
    const free = lanes.find(lane => endOf(lane[lane.length - 1]) <= attempt.start_time_ms);
    if (free)
      free.push(attempt);
    else
      lanes.push([attempt]);
  }
  return lanes;
}

// A line, or nothing for an attempt that was not measured.
function describeUsage({usage, memory_limit_bytes: limit}) {
  if (!usage || usage.cpu_ms + usage.peak_memory_bytes === 0) return '';
  const outOf = limit > 0 ? ` of ${formatSize(limit)}` : '';
  return `CPU ${formatDuration(usage.cpu_ms)}, peak memory ${formatSize(usage.peak_memory_bytes)}${
      outOf}\n`;
}

// A bar for each attempt, by host. One with no finish_time_ms runs up to `now`.
function timeline(attempts, now) {
  if (attempts.length === 0) return element('p', {class: 'note'}, 'Nothing has run yet.');
  const endOf = attempt => attempt.finish_time_ms || now;
  const start = attempts.reduce((least, a) => Math.min(least, a.start_time_ms), Infinity);
  const span = attempts.reduce((most, a) => Math.max(most, endOf(a) - start), 1);
  const percent = ms => `${100 * ms / span}%`;

  const bar = attempt => {
    const time = endOf(attempt) - attempt.start_time_ms;
    return element('i', {
      'class': `${attempt.locality} ${attempt.state}`,
      'data-attempt': attempt.attempt_id,
      'title': `${attempt.attempt_id}\n${plainWords(attempt.state)}, ${formatDuration(time)}\n` +
          describeUsage(attempt) + (attempt.placement || LEGEND[attempt.locality]),
      'style': {left: percent(attempt.start_time_ms - start), width: percent(time)},
    });
  };
  const byHost = new Map(attempts.map(attempt => [attempt.host, []]));
  for (const attempt of attempts) byHost.get(attempt.host).push(attempt);
  const rows = [...byHost.keys()]
                   .sort(new Intl.Collator('en', {numeric: true}).compare)
                   .flatMap(
                       host =>
                           [element('span', {title: host}, host),
                            element(
                                'div', {class: 'lanes'},
                                packIntoLanes(byHost.get(host), endOf)
                                    .map(lane => element('div', {}, lane.map(bar)))),
  ]);
  const axis = [0, 0.5, 1].map(share => element('span', {}, formatDuration(share * span)));
  const legend = Object.entries(LEGEND).map(
      ([name, label]) => element('span', {}, element('i', {class: name}), label));
  return element(
      'div', {},
      element(
          'div', {class: 'timeline'}, rows, element('span', {}),
          element('div', {class: 'axis'}, axis)),
      element('div', {class: 'legend'}, legend));
}
