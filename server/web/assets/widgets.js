// The small parts that the views are made of.

/* global element, plainWords */
/* exported badge, count, facts, jobLinks, meter, note, outOf, prose, section, table, word */
'use strict';

const count = number => number.toLocaleString('en');
const outOf = (some, all) => `${count(some)} of ${count(all)}`;
const note = (...content) => element('p', {class: 'note'}, content);
// For a cell with a user's text, which may be of any length.
const prose = (...content) => element('div', {class: 'prose'}, content);
// The same for a name that is mostly short, and is broken only if it is not.
const word = text => element('div', {class: 'prose word'}, text);

function badge(state) {
  const words = {STUCK: 'cannot run', PREP: 'preparing'}[state] ?? plainWords(state);
  return element('span', {class: `state ${state}`}, words);
}

function section(title, ...content) {
  return element('section', {'data-key': title}, element('h2', {}, title), content);
}

// `share` is from 0 to 1. It is rounded down, so only what is done looks done.
function meter(share, label) {
  const percent = Math.floor(100 * share);
  return element(
      'span',
      {'class': 'meter', 'role': 'progressbar', 'aria-label': label, 'aria-valuenow': percent},
      element('span', {style: {width: `${percent}%`}}));
}

function jobLinks(ids) {
  return ids.map((id, i) => [i > 0 && ', ', element('a', {href: `#${id}`}, id)]);
}

// `columns` gives each heading the function that makes its cell. `keyOf` tells
// the rows apart from one refresh to the next.
function table(rows, keyOf, columns) {
  const headings = Object.keys(columns);
  const cellsOf = row =>
      headings.map(heading => element('td', {'data-heading': heading}, columns[heading](row)));
  return element(
      'div', {class: 'scroll'},
      element(
          'table', {},
          element('tr', {class: 'headings'}, headings.map(heading => element('th', {}, heading))),
          rows.map(row => element('tr', {'data-key': keyOf(row)}, cellsOf(row)))));
}

// Leaves out the entries that are false or empty.
function facts(entries) {
  const fact = ([name, value]) =>
      element('div', {'data-key': name}, element('dt', {}, name), element('dd', {}, value));
  return element(
      'dl', {},
      Object.entries(entries).filter(([, value]) => value?.length !== 0 && value).map(fact));
}
