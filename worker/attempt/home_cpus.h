// A short task passes through its attempt process, its supervisor and its
// command several times in a millisecond. When all CPUs are busy, the kernel
// often wakes one of those behind another slot's work, while the CPU that the
// task has just left stands idle. So for short tasks, the first two are kept to
// one CPU, their home. The command may still use all.

#ifndef WORKER_ATTEMPT_HOME_CPUS_H_
#define WORKER_ATTEMPT_HOME_CPUS_H_

#include <sys/types.h>

#include <map>
#include <optional>

#include "base/mutex.h"

namespace jobtracker {

// Spreads a worker's short attempts over the CPUs that it may use. Thread-safe.
class HomeCpus {
 public:
  explicit HomeCpus(int map_slots);

  // One of those with the fewest attempts, and `present` if that is such a one.
  // Nothing if there are more CPUs than slots: the kernel then finds idle ones.
  std::optional<int> Take(std::optional<int> present);
  void Release(int cpu);

 private:
  Mutex mutex_;
  std::map<int, int> attempts_on_cpu_ ABSL_GUARDED_BY(mutex_);
};

// A failure of these two costs only speed, and is ignored.
void KeepToCpu(pid_t process, int cpu);
// Lets the process run wherever the caller may. So may its threads and its
// children, which may have inherited its home.
void ReleaseFromCpu(pid_t process);

}  // namespace jobtracker

#endif  // WORKER_ATTEMPT_HOME_CPUS_H_
