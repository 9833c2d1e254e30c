#ifndef WORKER_ATTEMPT_ATTEMPT_SPACE_H_
#define WORKER_ATTEMPT_ATTEMPT_SPACE_H_

#include <functional>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "worker/attempt/task_runner.h"
#include "worker/disk/disk_watch.h"

namespace jobtracker {

// What one attempt takes of its worker's disk and memory. Running out of either
// ends the attempt and not the worker, and this says whose fault it was.
class AttemptSpace {
 public:
  // `disk` may be null.
  AttemptSpace(const v1::Launch& launch, const CachedJob& job,
               Workshop& workshop, DiskWatch* disk)
      : launch_(launch), job_(job), workshop_(workshop), disk_(disk) {}

  // Runs all of the attempt, and then removes its directories. `stop` is
  // called, on another thread, if it fills the disk.
  absl::Status Run(absl::FunctionRef<absl::Status()> work,
                   std::function<void()> stop);

  // These explain a Run that has failed.
  bool is_workers_fault() const {
    return verdict_.kind == DiskWatch::Verdict::kWorkersFault;
  }
  bool has_filled_the_disk() const {
    return verdict_.kind == DiskWatch::Verdict::kFilledTheDisk;
  }

 private:
  const v1::Launch& launch_;
  const CachedJob& job_;
  Workshop& workshop_;
  DiskWatch* const disk_;
  DiskWatch::Verdict verdict_;
};

}  // namespace jobtracker

#endif  // WORKER_ATTEMPT_ATTEMPT_SPACE_H_
