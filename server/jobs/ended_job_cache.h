#ifndef SERVER_JOBS_ENDED_JOB_CACHE_H_
#define SERVER_JOBS_ENDED_JOB_CACHE_H_

#include <cstdint>
#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "base/mutex.h"
#include "base/time.h"
#include "scheduler/job/job_in_progress.h"

namespace jobtracker {

// Ended jobs that were built again from the store, kept for a while because a
// job's pages and logs tend to be asked for one after another. Building one
// holds up only those who want the same job, or another large one. Thread-safe.
class EndedJobCache {
 public:
  using Job = std::shared_ptr<const JobInProgress>;
  // A job, and which of its runs.
  using Key = std::pair<JobId, int>;

  // Calls `build` unless the job is here, or another caller is building it.
  // kUnavailable if too many callers wait for large jobs already.
  absl::StatusOr<Job> Get(const Key& key, int64_t tasks,
                          absl::FunctionRef<absl::StatusOr<Job>()> build);

  // Drops the jobs that no one has asked for since then.
  void ForgetUnusedSince(Time time);

 private:
  struct Entry {
    // Null while it is being built.
    Job job;
    int64_t tasks = 0;
    Time last_use;
  };

  // Returns the job, or null if the caller must build it.
  absl::StatusOr<Job> FindOrBegin(const Key& key, int64_t tasks);
  // `job` is null if building failed. Returns the jobs that were evicted,
  // for the caller to free outside the lock.
  std::vector<Job> Finish(const Key& key, Job job);

  Mutex mutex_;
  CondVar built_;
  std::map<Key, Entry> entries_ ABSL_GUARDED_BY(mutex_);
  int large_builds_ ABSL_GUARDED_BY(mutex_) = 0;
  int callers_waiting_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace jobtracker

#endif  // SERVER_JOBS_ENDED_JOB_CACHE_H_
