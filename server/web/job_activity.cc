#include "server/web/job_activity.h"

#include <string>

#include "proto/text/message_json.h"
#include "proto/text/reasons.h"

namespace jobtracker {
namespace {

std::string ActivityOf(const v1::JobExplanation& explanation) {
  using E = v1::JobExplanation;
  const v1::JobStatus& job = explanation.status();
  if (job.state() >= v1::JOB_STATE_SUCCEEDED || RunsTasks(job)) {
    return ShortName(job.state());
  }
  if (!job.waits_for().empty()) return "WAITING";
  if (IsStuck(explanation)) return "STUCK";
  const bool runs_step = explanation.wait_reason() == E::WAIT_REASON_OUTPUT ||
                         explanation.wait_reason() == E::WAIT_REASON_PLANNING;
  return !runs_step && job.maps().pending() + job.reduces().pending() > 0
             ? "WAITING"
             : ShortName(job.state());
}

}  // namespace

Json StatusWithActivity(const v1::JobExplanation& explanation) {
  Json job = ToJson(explanation.status());
  job.erase("counters");
  job["activity"] = ActivityOf(explanation);
  job["why"] = RunsTasks(explanation.status()) ? "" : DescribeWait(explanation);
  return job;
}

bool RunsTasks(const v1::JobStatus& job) {
  return job.maps().running() + job.reduces().running() > 0;
}

}  // namespace jobtracker
