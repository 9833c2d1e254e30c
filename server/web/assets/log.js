// Follows an attempt's standard error, in the dialog.

/* global ask, poll */
/* exported followLog */
'use strict';

const LOG_CHARACTERS_KEPT = 256e3;
const logText = document.getElementById('log');
const logStatus = document.getElementById('log-status');

// The log's end stays in view, unless the reader has scrolled away from it.
let sticksToEnd = true;
let lastScrollTop = 0;

function keepEndInView() {
  if (sticksToEnd) logText.scrollTop = logText.scrollHeight;
}

logText.addEventListener('scroll', () => {
  const {scrollHeight, scrollTop, clientHeight} = logText;
  const isAtEnd = scrollHeight - scrollTop - clientHeight < 8;
  sticksToEnd = isAtEnd || (sticksToEnd && scrollTop >= lastScrollTop);
  lastScrollTop = scrollTop;
});
new ResizeObserver(keepEndInView).observe(logText);

// Returns whether it dropped earlier text.
function appendToLog({text, skips}) {
  if (skips) logText.replaceChildren();
  if (text !== '') logText.append(text);
  const isTooLong = logText.textContent.length > LOG_CHARACTERS_KEPT;
  if (isTooLong) logText.textContent = logText.textContent.slice(-LOG_CHARACTERS_KEPT / 2);
  keepEndInView();
  return skips || isTooLong;
}

function describeLog(piece, isCut) {
  const isEmpty = !logText.hasChildNodes();
  if (piece.problem !== '') {
    return `${isEmpty ? 'Its log cannot be read' : 'Its log may lack parts'}: ${piece.problem}.`;
  }
  if (piece.has_more) return 'Reading on to the end of its standard error…';
  if (isEmpty && piece.is_complete && !isCut) return 'It logged nothing.';
  const what = piece.is_complete ? 'Its standard error.' : 'Following its standard error.';
  if (isCut) return `${what} This is only the end. For more: jobtracker job logs`;
  return isEmpty ? `${what} Nothing so far.` : what;
}

// Goes on until the log is complete, or `signal` aborts.
function followLog(id, signal) {
  let offset = 0;
  let isCut = false;
  sticksToEnd = true;
  lastScrollTop = 0;
  logText.replaceChildren();
  logStatus.textContent = 'Asking for its standard error…';
  poll({
    request: () => ask('log', {id, offset}, signal),
    onAnswer: piece => {
      offset = piece.end;
      isCut = appendToLog(piece) || isCut;
      logStatus.textContent = describeLog(piece, isCut);
      // A worker that is away with all of the log may yet come back.
      if (piece.is_complete && (piece.problem === '' || piece.text !== '')) return 'done';
      return piece.has_more && 'again';
    },
    onTrouble: error => {
      logStatus.textContent = `This log is not up to date. ${error.message}`;
    },
    signal,
  });
}
