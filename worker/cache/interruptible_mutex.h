#ifndef WORKER_CACHE_INTERRUPTIBLE_MUTEX_H_
#define WORKER_CACHE_INTERRUPTIBLE_MUTEX_H_

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "base/mutex.h"
#include "base/time.h"
#include "worker/cache/job_file_source.h"

namespace jobtracker {

// A lock for slow work that attempts share, such as a download. An attempt that
// waits for it can be stopped, and does not time out.
class InterruptibleMutex {
 public:
  // Runs `work` with the lock held, unless `attempt` is stopped first.
  absl::Status RunLocked(JobFileSource& attempt,
                         absl::FunctionRef<absl::Status()> work);

 private:
  bool TryLock(Duration timeout);

  Mutex mutex_;
  CondVar unlocked_;
  bool is_locked_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace jobtracker

#endif  // WORKER_CACHE_INTERRUPTIBLE_MUTEX_H_
