#include "worker/cache/interruptible_mutex.h"

#include <chrono>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "base/status.h"

namespace jobtracker {

absl::Status InterruptibleMutex::RunLocked(
    JobFileSource& attempt, absl::FunctionRef<absl::Status()> work) {
  constexpr Duration kStopCheckInterval = std::chrono::milliseconds(100);
  if (!TryLock(Duration::zero())) {
    RETURN_IF_ERROR(attempt.Await([&] { return TryLock(kStopCheckInterval); }));
  }
  const absl::Cleanup unlock = [this] {
    const MutexLock lock(mutex_);
    is_locked_ = false;
    unlocked_.notify_one();
  };
  return work();
}

bool InterruptibleMutex::TryLock(Duration timeout) {
  const MutexLock lock(mutex_);
  if (is_locked_) unlocked_.wait_for(mutex_, timeout);
  return !std::exchange(is_locked_, true);
}

}  // namespace jobtracker
