#include "client/chain.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "client/submit.h"
#include "splitmeta/ids.h"

namespace jobtracker {
namespace {

// A job comes after its predecessors here, since it got its ID after them.
using JobsInOrder = std::map<JobId, v1::JobStatus>;

JobId IdOf(const std::string& text) {
  return ParseJobId(text).value_or(JobId());
}

bool CanBeRetried(const v1::JobStatus& job) {
  return job.state() == v1::JOB_STATE_FAILED ||
         job.state() == v1::JOB_STATE_KILLED;
}

absl::StatusOr<JobsInOrder> ListUnsuccessful(Connection& tracker) {
  v1::ListJobsRequest request;
  request.add_states(v1::JOB_STATE_FAILED);
  request.add_states(v1::JOB_STATE_KILLED);
  JobsInOrder jobs;
  RETURN_IF_ERROR(tracker.ForEachPage<v1::ListJobsResponse>(
      request, [&jobs](const v1::ListJobsResponse& page) {
        for (const v1::JobStatus& job : page.jobs()) {
          if (CanBeRetried(job)) jobs[IdOf(job.job_id())] = job;
        }
        return absl::OkStatus();
      }));
  return jobs;
}

// Those of `jobs` that must succeed before `last` can.
std::set<JobId> FindNeeded(const JobsInOrder& jobs, const v1::JobStatus& last) {
  std::set<JobId> needed;
  std::vector<const v1::JobStatus*> unvisited = {&last};
  while (!unvisited.empty()) {
    const v1::JobStatus& job = *unvisited.back();
    unvisited.pop_back();
    for (const std::string& predecessor : job.after()) {
      const auto found = jobs.find(IdOf(predecessor));
      if (found != jobs.end() && needed.insert(found->first).second) {
        unvisited.push_back(&found->second);
      }
    }
  }
  return needed;
}

}  // namespace

absl::StatusOr<RetriedChain> RetryChain(Connection& tracker,
                                        const v1::JobStatus& job,
                                        const std::vector<std::string>& files,
                                        const WarningSink& warn) {
  ASSIGN_OR_RETURN(const JobsInOrder jobs, ListUnsuccessful(tracker));
  RetriedChain chain;
  std::set<std::string> retried = {job.job_id()};
  const auto retry_too = [&](const v1::JobStatus& other) -> absl::Status {
    RETURN_IF_ERROR(
        StartNextRun(tracker, other, {.retried_with = job.job_id()}, warn)
            .status());
    retried.insert(other.job_id());
    chain.others.push_back(other.job_id());
    return absl::OkStatus();
  };
  for (const JobId& id : FindNeeded(jobs, job)) {
    RETURN_IF_ERROR(retry_too(jobs.at(id)));
  }
  ASSIGN_OR_RETURN(chain.job, StartNextRun(tracker, job, {files}, warn));

  const auto is_retried = [&retried](const std::string& id) {
    return retried.contains(id);
  };
  for (const auto& [id, other] : jobs) {
    if (other.stopped_by().empty() || is_retried(other.job_id()) ||
        std::ranges::none_of(other.after(), is_retried)) {
      continue;
    }
    const absl::Status status = retry_too(other);
    // It may wait for another job too, which has failed as well.
    if (!absl::IsFailedPrecondition(status)) RETURN_IF_ERROR(status);
    if (!status.ok()) warn(std::string(status.message()));
  }
  return chain;
}

}  // namespace jobtracker
