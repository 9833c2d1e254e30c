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
  switch (explanation.wait_reason()) {
    case E::WAIT_REASON_NO_WORKERS:
    case E::WAIT_REASON_NO_RUNNER:
    case E::WAIT_REASON_NO_CAPABILITIES:
    case E::WAIT_REASON_TOO_FEW_SLOTS:
    case E::WAIT_REASON_NO_REDUCE_SLOTS:
    case E::WAIT_REASON_MISSING_HOSTS:
    case E::WAIT_REASON_NO_ENFORCEMENT:
    case E::WAIT_REASON_NO_LABELS:
    case E::WAIT_REASON_TOO_FEW_RESOURCES:
    case E::WAIT_REASON_WORKER_NOT_ACCEPTING:
      return "STUCK";
    case E::WAIT_REASON_OUTPUT:
    case E::WAIT_REASON_PLANNING:
      return ShortName(job.state());
    default:
      return job.maps().pending() + job.reduces().pending() > 0
                 ? "WAITING"
                 : ShortName(job.state());
  }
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
