// Attempts in words: the tables of those that did not succeed, and the facts of
// one.

/* global LEGEND, badge, count, describeUsage, element, facts, formatDate, formatDuration,
   legendKeyOf, note, prose, section, table, word */
/* exported attemptFacts, linkToAttempt, setbacksOf */
'use strict';

const TASK_KINDS = {
  m: 'map',
  r: 'reduce',
  p: 'planning',
  s: 'set-up',
  c: 'commit or clean-up',
};
const KILLED_ATTEMPTS_SHOWN = 20;
const LOGGED_LINES_SHOWN = 3;
// In the message of a failure, a worker puts these before a map's split, and
// before the last lines that the attempt logged.
const INPUT_MARK = '\ninput: ';
const STDERR_MARK = '\nthe end of its stderr:\n';

function partsOf({attempt_id: id}) {
  const [, start, job, letter, task, number] = id.split('_');
  return {job: `job_${start}_${job}`, letter, task: Number(task), number: Number(number)};
}

const isOfStep = attempt => !'mr'.includes(partsOf(attempt).letter);
const linkToAttempt = attempt => `#${partsOf(attempt).job}/${attempt.attempt_id}`;

// Such as "map 7, attempt 0".
function labelOf(attempt) {
  const {letter, task, number} = partsOf(attempt);
  const kind = TASK_KINDS[letter] ?? 'step';
  return `${kind}${isOfStep(attempt) ? '' : ` ${task}`}, attempt ${number}`;
}

// Empty if its message does not say.
function inputOf({message}) {
  const mark = message.indexOf(INPUT_MARK);
  return mark < 0 ? '' : message.slice(mark + INPUT_MARK.length).split('\n')[0];
}

// With as many of the last lines that it logged.
function reasonOf(attempt, lines) {
  const [reason, logged = ''] =
      attempt.message.replace(INPUT_MARK + inputOf(attempt), '').split(STDERR_MARK);
  const last = lines > 0 ? logged.trimEnd().split('\n').slice(-lines) : [];
  return [reason, ...last].join('\n').trim() || 'No reason was given.';
}

function inputCell(attempt) {
  const {letter, task} = partsOf(attempt);
  return letter === 'm' && prose(inputOf(attempt) || `split ${task}`);
}

function attemptsTable(attempts, {withInput}) {
  return table(attempts, attempt => attempt.attempt_id, {
    Attempt: attempt => element('a', {href: linkToAttempt(attempt)}, labelOf(attempt)),
    Host: attempt => word(attempt.host),
    ...(withInput && {Input: inputCell}),
    Why: attempt => prose(reasonOf(attempt, LOGGED_LINES_SHOWN)),
  });
}

// A section each for the tasks that were given up, the attempts that failed and
// those that were killed.
function setbacksOf({job, attempts, given_up: givenUp, failed, failures}) {
  const failedTasks = job.maps.failed + job.reduces.failed;
  const killed = attempts.filter(attempt => attempt.state === 'KILLED');
  const lastKilled =
      killed.sort((a, b) => b.finish_time_ms - a.finish_time_ms).slice(0, KILLED_ATTEMPTS_SHOWN);
  const lastOf = (shown, all) =>
      all > shown.length && note(`These are the last ${shown.length} of ${count(all)}.`);
  return [
    givenUp.length > 0 &&
        section(
            'Tasks given up',
            job.state === 'SUCCEEDED' && element('p', {}, 'The output lacks what these had to do.'),
            attemptsTable(givenUp, {withInput: true}), lastOf(givenUp, failedTasks)),
    failures > 0 &&
        section(
            'Failed attempts', attemptsTable([...failed].reverse(), {withInput: true}),
            lastOf(failed, failures)),
    killed.length > 0 &&
        section(
            'Killed attempts', attemptsTable(lastKilled, {withInput: false}),
            lastOf(lastKilled, killed.length)),
  ];
}

// `data` is that of the job's page, which may not have an old attempt.
function attemptFacts(id, {attempts, failed, given_up: givenUp, now}) {
  const attempt = [...attempts, ...failed, ...givenUp].find(one => one.attempt_id === id);
  if (!attempt) return note('For its facts: jobtracker job tasks');
  const isSetback = ['FAILED', 'KILLED'].includes(attempt.state);
  return facts({
    State: badge(attempt.state),
    Host: attempt.host,
    Kind: isOfStep(attempt) ? TASK_KINDS[partsOf(attempt).letter] : LEGEND[legendKeyOf(attempt)],
    Started: formatDate(attempt.start_time_ms),
    Time: formatDuration((attempt.finish_time_ms || now) - attempt.start_time_ms),
    Used: describeUsage(attempt),
    Placed: !isOfStep(attempt) && attempt.placement,
    Input: inputOf(attempt),
    Why: isSetback && reasonOf(attempt, 0),
    Status: !isSetback && attempt.message,
  });
}
