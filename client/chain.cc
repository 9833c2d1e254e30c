#include "client/chain.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "base/secrets.h"
#include "client/shipping.h"
#include "client/submit.h"
#include "proto/shipped_names.h"
#include "splitmeta/ids.h"
#include "splitmeta/job_files.h"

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

// Empty if the job has no such shipped file, or the store has lost it.
absl::StatusOr<std::string> DigestOfShipped(Connection& tracker,
                                            const std::string& job_id,
                                            const std::string& name) {
  Sha256Stream digest;
  const absl::Status status =
      ReadSubmittedFile(tracker, job_id, absl::StrCat(kShippedFilePrefix, name),
                        [&digest](absl::string_view piece) {
                          digest.Add(piece);
                          return absl::OkStatus();
                        });
  if (absl::IsNotFound(status)) return "";
  RETURN_IF_ERROR(status);
  return std::move(digest).Finish();
}

// A file that replaces one of the job's.
struct Replacement {
  std::string path;
  std::string name;
  std::string old_digest;
};

// This fails for a wrong file before any job of the chain has been retried.
absl::StatusOr<std::vector<Replacement>> DescribeReplacements(
    Connection& tracker, const std::string& job_id,
    const std::vector<std::string>& paths) {
  std::vector<Replacement> replacements;
  if (paths.empty()) return replacements;
  ASSIGN_OR_RETURN(const v1::JobSpec spec, ReadSubmittedSpec(tracker, job_id));
  for (const std::string& path : paths) {
    ASSIGN_OR_RETURN(const v1::ShippedFile file,
                     DescribeShippedFile(path, /*with_digest=*/false));
    RETURN_IF_ERROR(CheckIsShipped(spec, file.name()));
    ASSIGN_OR_RETURN(const std::string digest,
                     DigestOfShipped(tracker, job_id, file.name()));
    replacements.push_back({path, file.name(), digest});
  }
  return replacements;
}

// The paths of those whose old content another job has shipped as well.
absl::StatusOr<std::vector<std::string>> ThoseSharedBy(
    Connection& tracker, const std::string& job_id,
    const std::vector<Replacement>& replacements) {
  std::vector<std::string> paths;
  for (const Replacement& file : replacements) {
    ASSIGN_OR_RETURN(const std::string digest,
                     DigestOfShipped(tracker, job_id, file.name));
    if (!digest.empty() && digest == file.old_digest)
      paths.push_back(file.path);
  }
  return paths;
}

}  // namespace

absl::StatusOr<RetriedChain> RetryChain(Connection& tracker,
                                        const v1::JobStatus& job,
                                        const std::vector<std::string>& files,
                                        const WarningSink& warn) {
  ASSIGN_OR_RETURN(const JobsInOrder jobs, ListUnsuccessful(tracker));
  ASSIGN_OR_RETURN(const std::vector<Replacement> replacements,
                   DescribeReplacements(tracker, job.job_id(), files));
  RetriedChain chain;
  std::set<std::string> retried = {job.job_id()};
  const auto retry_too = [&](const v1::JobStatus& other) -> absl::Status {
    ASSIGN_OR_RETURN(const std::vector<std::string> shared,
                     ThoseSharedBy(tracker, other.job_id(), replacements));
    RETURN_IF_ERROR(
        StartNextRun(tracker, other, {shared, job.job_id()}, warn).status());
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
