// Shows the view that the address names, and keeps it up to date:
//
//   #                  the overview
//   #jobs?text=...     a search
//   #JOB               a job
//   #JOB/ATTEMPT       the same, with an attempt and its log in the dialog

/* global ask, attemptFacts, element, followLog, formatDate, jobView, note, overviewView, patch,
   poll, searchView, signOut, takePassFromLink */
'use strict';

const main = document.querySelector('main');
const dialog = document.querySelector('dialog');
const [account, trouble, searchForm, attemptBox] =
    ['account', 'trouble', 'search', 'attempt'].map(id => document.getElementById(id));

// The view that is open: its `place` in the address, its last `data`, the `time`
// of that, and the `controller` that stops its requests.
let shown = null;
// Likewise, the `id` and the `controller` of the attempt in the dialog.
let openAttempt = null;

const queryOf = place => Object.fromEntries(new URLSearchParams(place.slice('jobs'.length)));
const isSearch = place => /^jobs(\?|$)/.test(place);
const titleOfView = () => `${shown.view.title(shown.data)} · jobtracker`;

function viewAt(place) {
  if (place === '') return overviewView();
  return isSearch(place) ? searchView(queryOf(place)) : jobView(place);
}

function showAttemptFacts() {
  if (!openAttempt) return;
  const warning = !trouble.hidden && element('p', {class: 'failure'}, trouble.textContent);
  const known = Boolean(shown.data?.job) && attemptFacts(openAttempt.id, shown.data);
  patch(attemptBox, element('div', {}, warning, known));
}

function showData(data) {
  const isFirst = !shown.data;
  shown.time = Date.now();
  trouble.hidden = true;
  document.body.classList.remove('stale');
  if (!data.is_unchanged) {
    shown.data = data;
    patch(main, element('main', {}, shown.view.render(data)));
    account.firstChild.textContent = `Signed in as ${data.caller.name}`;
    account.hidden = false;
    searchForm.hidden = shown.view.route === 'job';
  }
  document.title = titleOfView();
  if (isFirst) scrollTo(0, history.state?.scrollY ?? 0);
  showAttemptFacts();
}

function showTrouble({message, status}) {
  // The tracker has said that there is nothing here for this reader.
  if (status < 500) shown.data = null;
  if (status === 401) {
    account.hidden = searchForm.hidden = true;
    showAttempt(null);
  }
  if (!shown.data) main.replaceChildren();
  const text =
      shown.data ? `Out of date: this is as of ${formatDate(shown.time)}. ${message}` : message;
  // A screen reader would read it out again.
  if (trouble.textContent !== text) trouble.textContent = text;
  trouble.hidden = false;
  document.body.classList.add('stale');
  document.title = shown.data ? `Out of date · ${titleOfView()}` : 'jobtracker';
  showAttemptFacts();
}

function showView(place) {
  const isFirstView = !shown;
  shown?.controller.abort();
  shown = {place, view: viewAt(place), data: null, controller: new AbortController()};
  const {view, controller: {signal}} = shown;
  const query = isSearch(place) ? queryOf(place) : {};
  for (const field of searchForm.querySelectorAll('[name]')) field.value = query[field.name] ?? '';
  if (view.route === 'job') searchForm.hidden = true;
  main.replaceChildren(note('Loading…'));
  trouble.hidden = true;
  document.title = 'jobtracker';
  // The link that had the focus is gone, so the Tab key goes on from here.
  if (!isFirstView && !searchForm.contains(document.activeElement))
    main.focus({preventScroll: true});
  poll({
    request: () => ask(view.route, view.parameters(shown.data), signal),
    onAnswer: showData,
    onTrouble: showTrouble,
    signal,
  });
}

// Null closes the dialog.
function showAttempt(id) {
  openAttempt?.controller.abort();
  openAttempt = id && {id, controller: new AbortController()};
  if (!openAttempt) {
    dialog.close();
    return;
  }
  dialog.querySelector('h2').textContent = id;
  showAttemptFacts();
  followLog(id, openAttempt.controller.signal);
  if (!dialog.open) dialog.showModal();
}

function showAddress() {
  const isSignIn = takePassFromLink();
  const address = location.hash.slice(1);
  const [place, attempt] = isSearch(address) ? [address] : address.split('/');
  if (isSignIn || place !== shown?.place) {
    showView(place);
  } else if (attempt && !openAttempt) {
    history.replaceState({...history.state, isOverItsJob: true}, '');
  }
  showAttempt(attempt || null);
}

// Closing the dialog undoes the step in the history that opened it.
dialog.addEventListener('close', () => {
  if (!openAttempt || dialog.open) return;
  showAttempt(null);
  if (history.state?.isOverItsJob)
    history.back();
  else
    history.replaceState(null, '', `#${shown.place}`);
});

searchForm.addEventListener('submit', event => {
  event.preventDefault();
  const fields = [...new FormData(searchForm)].map(([name, value]) => [name, value.trim()]);
  location.hash = `jobs?${new URLSearchParams(fields.filter(([, value]) => value))}`;
});

account.querySelector('button').addEventListener('click', () => {
  signOut();
  showView(shown.place);
});

// A view is empty until its data comes, so the browser could not restore where
// it was scrolled to.
history.scrollRestoration = 'manual';
document.addEventListener('click', ({target}) => {
  if (target.closest('a')) history.replaceState({...history.state, scrollY}, '');
});

window.addEventListener('hashchange', showAddress);
showAddress();
