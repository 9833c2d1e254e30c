// A job's attempts as bars, by host. The simulator draws its timeline with this
// too.

/* global element, formatDuration, formatSize, plainWords */
/* exported LEGEND, describeUsage, legendKeyOf, timeline */
'use strict';

const LEGEND = {
  NODE_LOCAL: 'node-local map',
  RACK_LOCAL: 'rack-local map',
  OFF_RACK: 'off-rack map',
  NONE: 'map with no locations',
  REDUCE: 'reduce',
  FAILED: 'failed',
  KILLED: 'killed',
};
const TIMELINE_HINT = 'Choose a bar for its facts: tap it, or use Tab and the arrow keys.';

// The timeline is one stop for the Tab key, at this attempt's bar. The caption
// is about it too.
let chosenBar = null;

// The simulator's attempts are named in words.
const isReduce = attempt => /_r_\d+_\d+$|, reduce \d+$/.test(attempt.attempt_id);
const legendKeyOf = attempt => isReduce(attempt) ? 'REDUCE' : attempt.locality;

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

// Empty for an attempt that was not measured.
function describeUsage({usage, memory_limit_bytes: limit}) {
  if (!usage || usage.cpu_ms + usage.peak_memory_bytes === 0) return '';
  const memory =
      formatSize(usage.peak_memory_bytes) + (limit > 0 ? ` of ${formatSize(limit)}` : '');
  return `CPU ${formatDuration(usage.cpu_ms)}, peak memory ${memory}`;
}

function describeBar(attempt, time) {
  return [
    `${attempt.attempt_id} on ${attempt.host}`,
    `${LEGEND[legendKeyOf(attempt)]}, ${plainWords(attempt.state)}, ${formatDuration(time)}`,
    describeUsage(attempt),
    attempt.placement,
  ].filter(Boolean)
      .join('\n');
}

function timelineLegend(attempts) {
  const used = new Set(attempts.map(one => one.state in LEGEND ? one.state : legendKeyOf(one)));
  return element(
      'div', {class: 'legend'},
      Object.entries(LEGEND)
          .filter(([name]) => used.has(name))
          .map(([name, label]) => element('span', {}, element('i', {class: name}), label)));
}

// An attempt with no finish_time_ms runs up to `now`. With `linkOf`, each bar is
// a link.
function timeline(attempts, now, linkOf) {
  if (attempts.length === 0) return element('p', {class: 'note'}, 'Nothing has run yet.');
  const endOf = attempt => attempt.finish_time_ms || now;
  const start = attempts.reduce((least, a) => Math.min(least, a.start_time_ms), Infinity);
  const span = attempts.reduce((most, a) => Math.max(most, endOf(a) - start), 1);
  const percent = ms => `${100 * ms / span}%`;
  const bar = attempt => {
    const time = endOf(attempt) - attempt.start_time_ms;
    return element('a', {
      'class': `bar ${legendKeyOf(attempt)} ${attempt.state}`,
      'data-key': attempt.attempt_id,
      'tabindex': -1,
      'title': describeBar(attempt, time),
      'style': {left: percent(attempt.start_time_ms - start), width: percent(time)},
      ...(linkOf ? {href: linkOf(attempt)} : {role: 'img'}),
    });
  };
  const byHost = new Map(attempts.map(attempt => [attempt.host, []]));
  for (const attempt of attempts) byHost.get(attempt.host).push(attempt);
  const rowOf = host => {
    const lanes = packIntoLanes(byHost.get(host), endOf);
    return [
      element('span', {'data-key': host}, host),
      element(
          'div', {'class': 'lanes', 'data-key': host},
          lanes.map(lane => element('div', {class: 'lane'}, lane.map(bar)))),
    ];
  };
  const hosts = [...byHost.keys()].sort(new Intl.Collator('en', {numeric: true}).compare);
  const axis = [0, 0.5, 1].map(share => element('span', {}, formatDuration(share * span)));
  const figure = element(
      'figure', {},
      element(
          'div', {class: 'timeline'}, hosts.map(rowOf), element('span', {}),
          element('div', {class: 'axis'}, axis)),
      timelineLegend(attempts), element('figcaption', {}, TIMELINE_HINT));
  const bars = [...figure.querySelectorAll('.bar')];
  const chosen = bars.find(one => one.dataset.key === chosenBar);
  if (chosen)
    chooseBar(chosen);
  else
    bars[0].tabIndex = 0;
  return figure;
}

function chooseBar(bar) {
  const figure = bar.closest('figure');
  figure.querySelector('.bar[tabindex="0"]')?.setAttribute('tabindex', -1);
  bar.tabIndex = 0;
  chosenBar = bar.dataset.key;
  figure.querySelector('figcaption').textContent = bar.title;
}

function barNearest(lane, x) {
  const distance = bar => {
    const {left, right} = bar.getBoundingClientRect();
    return Math.max(left - x, x - right);
  };
  return [...lane.children].reduce((best, bar) => distance(bar) < distance(best) ? bar : best);
}

// Where a key leads from `bar`. Nothing if that is nowhere.
function barAfterKey(bar, key) {
  const all = selector => [...bar.closest('figure').querySelectorAll(selector)];
  const along = {ArrowLeft: -1, ArrowRight: 1}[key];
  if (along) return all('.bar')[all('.bar').indexOf(bar) + along];
  const across = {ArrowUp: -1, ArrowDown: 1}[key];
  const lane = across && all('.lane')[all('.lane').indexOf(bar.parentNode) + across];
  return lane && barNearest(lane, bar.getBoundingClientRect().left + 1);
}

document.addEventListener('focusin', ({target}) => target.matches('.bar') && chooseBar(target));

document.addEventListener('keydown', event => {
  // With Alt, an arrow is the browser's Back or Forward.
  const next =
      !event.altKey && event.target.matches('.bar') && barAfterKey(event.target, event.key);
  if (!next) return;
  event.preventDefault();
  next.focus();
});

// A bar can be too thin for a finger, so a tap beside it counts too.
document.addEventListener('click', ({target, clientX}) => {
  if (!target.matches('.lane')) return;
  const bar = barNearest(target, clientX);
  bar.focus();
  bar.click();
});
