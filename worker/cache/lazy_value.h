#ifndef WORKER_CACHE_LAZY_VALUE_H_
#define WORKER_CACHE_LAZY_VALUE_H_

#include <optional>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/status.h"
#include "worker/cache/interruptible_mutex.h"
#include "worker/cache/job_file_source.h"

namespace jobtracker {

// A value that a job's attempts share. The first to need it loads it while the
// others wait; if that fails, the next one tries. Thread-safe.
template <typename T>
class LazyValue {
 public:
  // The result lives as long as this object, and never changes.
  absl::StatusOr<const T*> Get(JobFileSource& attempt,
                               absl::FunctionRef<absl::StatusOr<T>()> load) {
    RETURN_IF_ERROR(mutex_.RunLocked(attempt, [&]() -> absl::Status {
      if (value_) return absl::OkStatus();
      ASSIGN_OR_RETURN(value_, load());
      return absl::OkStatus();
    }));
    return &*value_;
  }

  // Only after a Get has succeeded.
  const T& loaded() const { return *value_; }

 private:
  InterruptibleMutex mutex_;
  std::optional<T> value_;
};

}  // namespace jobtracker

#endif  // WORKER_CACHE_LAZY_VALUE_H_
