#ifndef WORKER_ATTEMPT_ATTEMPT_SPACE_H_
#define WORKER_ATTEMPT_ATTEMPT_SPACE_H_

#include <functional>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "splitmeta/ids.h"
#include "worker/cache/job_cache.h"
#include "worker/disk/disk_watch.h"
#include "worker/worker_context.h"

namespace jobtracker {

// Accounts for one attempt's use of its worker's disk and memory. Running out
// of either fails the attempt and not the worker, and this says whose fault it
// was.
class AttemptSpace {
 public:
  AttemptSpace(WorkerContext& worker, CachedJob& job)
      : worker_(worker), job_(job) {}

  // Calls `work`, which is the whole attempt, and then removes the attempt's
  // directories. `stop` is called, on another thread, if it fills the disk.
  absl::Status Run(const AttemptId& id, const std::string& job_uuid,
                   absl::FunctionRef<absl::Status()> work,
                   std::function<void()> stop);

  // For a short attempt whose processes are gone: leaves its working directory
  // to the job's next attempt, if it can.
  void RecycleDirectory(const AttemptId& id) {
    is_recycled_ = job_.working_directories().Recycle(worker_.DirectoryOf(id));
  }

  // These explain a Run that has failed.
  bool is_workers_fault() const {
    return verdict_.kind == DiskWatch::Verdict::kWorkersFault;
  }
  bool has_filled_the_disk() const {
    return verdict_.kind == DiskWatch::Verdict::kFilledTheDisk;
  }

 private:
  WorkerContext& worker_;
  CachedJob& job_;
  DiskWatch::Verdict verdict_;
  bool is_recycled_ = false;
};

}  // namespace jobtracker

#endif  // WORKER_ATTEMPT_ATTEMPT_SPACE_H_
