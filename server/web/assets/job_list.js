// Lists of jobs, and the view that searches the history.

/* global badge, element, formatDate, formatDuration, jobLinks, meter, note, outOf, prose, table,
   word */
/* exported hasEnded, jobsTable, nameOf, searchView, timeOf */
'use strict';

const hasEnded = job => job.finish_time_ms > 0;
const nameOf = job => job.name.trim() || job.job_id;
const timeOf = (job, now) => formatDuration((job.finish_time_ms || now) - job.submit_time_ms);

function jobCell(job) {
  const id = nameOf(job) !== job.job_id && element('span', {class: 'note'}, job.job_id);
  return prose(element('a', {href: `#${job.job_id}`, class: 'job'}, nameOf(job), ' ', id));
}

function stateCell(job) {
  let why = job.activity === 'STUCK' && note(job.why);
  if (job.stopped_by) why = note('because of ', jobLinks([job.stopped_by]));
  if (!hasEnded(job) && job.waits_for.length > 0) why = note('for ', jobLinks(job.waits_for));
  return [badge(job.activity), why && prose(why)];
}

function mapsCell(job) {
  if (job.maps.total === 0 && job.state !== 'SUCCEEDED') {
    return job.state === 'PREP' ? 'not planned yet' : 'none';
  }
  return [
    outOf(job.maps.succeeded, job.maps.total),
    job.maps.failed > 0 && note(`${job.maps.failed} failed`),
  ];
}

function jobsTable(jobs, now) {
  return table(jobs, job => job.job_id, {
    Job: jobCell,
    State: stateCell,
    Progress: job => meter(job.progress, 'Progress'),
    Maps: mapsCell,
    Submitted: job => formatDate(job.submit_time_ms),
    Time: job => timeOf(job, now),
    User: job => word(job.user),
    Queue: job => word(job.queue),
  });
}

// `query` has the fields of the search form, and `before` on later pages.
function searchView(query) {
  const pageLink = (text, before) => {
    const target = new URLSearchParams(Object.entries({...query, before}).filter(([, is]) => is));
    return element('a', {'href': `#jobs?${target}`, 'data-key': text}, text);
  };
  const nothing = older =>
      note(older ? 'None of the jobs searched so far match.' : 'No job matches.');
  return {
    route: 'search',
    parameters: () => query,
    title: () => 'Jobs',
    render: ({jobs, older, now}) =>
        [element('h1', {}, 'Jobs, newest first'),
         jobs.length > 0 ? jobsTable(jobs, now) : nothing(older),
         element(
             'nav', {'aria-label': 'Pages'}, Boolean(query.before) && pageLink('Newest jobs', ''),
             older !== '' && pageLink('Older jobs', older)),
  ],
  };
}
