#include "client/chain.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "absl/strings/str_join.h"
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

// A file that replaces a shipped one.
struct Replacement {
  std::string path;
  std::string name;
  // A job that shipped the old one.
  std::string shipper;
  std::string old_digest;
};

// `jobs` are searched in this order for a file of the same name.
absl::StatusOr<Replacement> DescribeReplacement(
    Connection& tracker, const std::vector<std::string>& jobs,
    const std::string& path) {
  ASSIGN_OR_RETURN(const v1::ShippedFile file,
                   DescribeShippedFile(path, /*with_digest=*/false));
  absl::Status first_refusal;
  for (const std::string& job_id : jobs) {
    ASSIGN_OR_RETURN(const v1::JobSpec spec,
                     ReadSubmittedSpec(tracker, job_id));
    const absl::Status is_shipped = CheckIsShipped(spec, file.name());
    first_refusal.Update(is_shipped);
    if (!is_shipped.ok()) continue;
    ASSIGN_OR_RETURN(const std::string digest,
                     DigestOfShipped(tracker, job_id, file.name()));
    return Replacement{path, file.name(), job_id, digest};
  }
  return first_refusal;
}

// Retries jobs one by one, each with the replacements for what it has shipped.
class ChainRetry {
 public:
  ChainRetry(Connection& tracker, const v1::JobStatus& job,
             const WarningSink& warn)
      : tracker_(tracker), job_(job), warn_(warn) {}

  absl::StatusOr<RetriedChain> Run(const std::vector<std::string>& files) && {
    ASSIGN_OR_RETURN(jobs_, ListUnsuccessful(tracker_));
    const std::set<JobId> needed = FindNeeded(jobs_, job_);
    std::vector<std::string> shippers = {job_.job_id()};
    for (const JobId& id : needed) shippers.push_back(ToString(id));
    // A wrong file is refused before any job has been retried.
    for (const std::string& path : files) {
      ASSIGN_OR_RETURN(replacements_.emplace_back(),
                       DescribeReplacement(tracker_, shippers, path));
    }
    const absl::Status status = RetryAll(needed);
    if (status.ok()) return std::move(chain_);
    if (retried_.empty()) return status;
    return WithMessage(
        status, absl::StrCat(status.message(), "\nRetried so far: ",
                             absl::StrJoin(retried_, ", "),
                             ". For the rest, retry the chain's last job."));
  }

 private:
  absl::Status RetryAll(const std::set<JobId>& needed) {
    for (const JobId& id : needed) RETURN_IF_ERROR(Retry(jobs_.at(id)));
    RETURN_IF_ERROR(Retry(job_));
    const auto is_retried = [this](const std::string& id) {
      return retried_.contains(id);
    };
    for (const auto& [id, other] : jobs_) {
      if (other.stopped_by().empty() || is_retried(other.job_id()) ||
          std::ranges::none_of(other.after(), is_retried)) {
        continue;
      }
      const absl::Status status = Retry(other);
      // It may wait for another job too, which has failed as well.
      if (!absl::IsFailedPrecondition(status)) RETURN_IF_ERROR(status);
      if (!status.ok()) warn_(std::string(status.message()));
    }
    return absl::OkStatus();
  }

  absl::Status Retry(const v1::JobStatus& job) {
    const bool is_other = job.job_id() != job_.job_id();
    RetryOptions options = {.retried_with = is_other ? job_.job_id() : ""};
    for (const Replacement& file : replacements_) {
      if (job.job_id() != file.shipper) {
        ASSIGN_OR_RETURN(const std::string digest,
                         DigestOfShipped(tracker_, job.job_id(), file.name));
        if (digest.empty() || digest != file.old_digest) continue;
      }
      options.files.push_back(file.path);
    }
    ASSIGN_OR_RETURN(v1::JobStatus started,
                     StartNextRun(tracker_, job, options, warn_));
    retried_.insert(job.job_id());
    if (is_other) {
      chain_.others.push_back(job.job_id());
    } else {
      chain_.job = std::move(started);
    }
    return absl::OkStatus();
  }

  Connection& tracker_;
  const v1::JobStatus& job_;
  const WarningSink& warn_;
  JobsInOrder jobs_;
  std::vector<Replacement> replacements_;
  std::set<std::string> retried_;
  RetriedChain chain_;
};

}  // namespace

absl::StatusOr<RetriedChain> RetryChain(Connection& tracker,
                                        const v1::JobStatus& job,
                                        const std::vector<std::string>& files,
                                        const WarningSink& warn) {
  return ChainRetry(tracker, job, warn).Run(files);
}

}  // namespace jobtracker
