// Asks the tracker again and again, and says when the last answer is out of
// date.

/* exported poll */
'use strict';

const POLL_INTERVAL_MS = 1000;
const LONGEST_POLL_INTERVAL_MS = 3000;
const LATE_ANSWER_MS = 3000;

function whenVisible(signal) {
  return new Promise(
      resolve => document.addEventListener('visibilitychange', resolve, {once: true, signal}));
}

// Calls `onAnswer` with each result of `request()`, and `onTrouble` with an
// error whenever one fails or is late. Calls neither once `signal` has aborted.
// `onAnswer` may return 'again' to skip the pause, or 'done' to stop.
async function poll({request, onAnswer, onTrouble, signal}) {
  const report = error => signal.aborted || onTrouble(error);
  while (!signal.aborted) {
    const began = performance.now();
    const late = setTimeout(report, LATE_ANSWER_MS, new Error('The tracker has not answered yet.'));
    const answer = await request().catch(error => void report(error));
    clearTimeout(late);
    const next = answer && !signal.aborted && onAnswer(answer);
    if (next === 'done') return;
    if (next === 'again') continue;

    // A tracker that is slow to answer is asked less often.
    const pause = Math.min(
        Math.max(POLL_INTERVAL_MS, 5 * (performance.now() - began)), LONGEST_POLL_INTERVAL_MS);
    await new Promise(resolve => setTimeout(resolve, pause));
    if (document.hidden) {
      report(new Error('Updates pause while this tab is hidden.'));
      await whenVisible(signal);
    }
  }
}
