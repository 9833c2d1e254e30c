#ifndef SCHEDULER_CLUSTER_KEPT_MAP_OUTPUTS_H_
#define SCHEDULER_CLUSTER_KEPT_MAP_OUTPUTS_H_

#include <cstddef>
#include <optional>

#include "absl/container/btree_map.h"
#include "base/time.h"
#include "scheduler/job/job_in_progress.h"

namespace jobtracker {

// The ended jobs whose maps' output the workers are to keep for a retry. It is
// not stored: after a restart, a retry runs all maps again.
class KeptMapOutputs {
 public:
  // Only a job that has failed over a map counts. If a reduce has failed, the
  // mended script may well be the mapper, whose old output must then go. If one
  // has succeeded, a retry with new files starts the whole job over.
  void NoteEnded(const JobInProgress& job, Time until) {
    // A worker names each of them in every heartbeat.
    constexpr size_t kMostJobs = 100;
    const std::optional<TaskId>& failed = job.lifecycle().failed_task;
    if (!failed || failed->type != TaskType::kMap ||
        job.settings().reduces == 0 || job.settings().own_committer ||
        job.output_stage().Count(TaskState::kSucceeded) > 0) {
      return;
    }
    kept_until_[job.id()] = until;
    if (kept_until_.size() > kMostJobs) kept_until_.erase(kept_until_.begin());
  }

  void Forget(const JobId& job) { kept_until_.erase(job); }

  bool Has(const JobId& job, Time now) const {
    const auto found = kept_until_.find(job);
    return found != kept_until_.end() && now < found->second;
  }

 private:
  absl::btree_map<JobId, Time> kept_until_;
};

}  // namespace jobtracker

#endif  // SCHEDULER_CLUSTER_KEPT_MAP_OUTPUTS_H_
