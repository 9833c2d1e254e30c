// Requests to the tracker, and the sign-in token (the pass) that they carry.

/* exported ask, signOut, takePassFromLink */
'use strict';

const REQUEST_TIMEOUT_MS = 10e3;
const FAILOVER_ADVICE = 'If another has taken over, `jobtracker cluster web` prints its link.';
const badLinkNotice = document.getElementById('bad-link');

// It replaces the stored pass only once the tracker has accepted it.
let offeredPass = null;

// The pass comes in the link's fragment, which no server sees. It is not kept
// in a cookie, since those go to every other port of the host too. Returns
// whether the address had one.
function takePassFromLink() {
  badLinkNotice.hidden = true;
  if (!location.hash.startsWith('#pass=')) return false;
  const longerThanAnyPass = 1000;
  offeredPass = location.hash.slice('#pass='.length, longerThanAnyPass);
  history.replaceState(null, '', location.pathname);
  return true;
}

function settleOffer(pass, isAccepted) {
  if (pass !== offeredPass) return;
  offeredPass = null;
  badLinkNotice.hidden = isAccepted;
  if (isAccepted) localStorage.setItem('pass', pass);
}

function signOut() {
  offeredPass = null;
  localStorage.removeItem('pass');
}

async function fetchWithPass(url, pass, signal) {
  try {
    const response = await fetch(url, {
      headers: {Authorization: `Bearer ${pass}`},
      signal: AbortSignal.any([signal, AbortSignal.timeout(REQUEST_TIMEOUT_MS)]),
    });
    const isJson = response.headers.get('Content-Type')?.startsWith('application/json');
    const answer = isJson ? await response.json() : {error: `it answers ${response.status}`};
    return {status: response.status, answer};
  } catch {
    throw new Error(`The tracker does not answer. ${FAILOVER_ADVICE}`);
  }
}

// Resolves to the data of /page/ROUTE. An error has a sentence for the reader,
// and the HTTP `status` if the tracker answered.
async function ask(route, parameters, signal) {
  const offered = offeredPass;
  const {status, answer} = await fetchWithPass(
      `page/${route}?${new URLSearchParams(parameters)}`, offered ?? localStorage.getItem('pass'),
      signal);
  if (offered !== null) {
    settleOffer(offered, /*isAccepted=*/ status !== 401);
    if (status === 401) return ask(route, parameters, signal);
  }
  if (status === 200) return answer;
  const sentence = answer.error.replace(/^./, first => first.toUpperCase()).replace(/\.?$/, '.');
  const advice = /leader|leads/.test(sentence) && status >= 500 ? ` ${FAILOVER_ADVICE}` : '';
  throw Object.assign(new Error(sentence + advice), {status});
}
