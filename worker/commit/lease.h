// Fences code that is not ours: a Hadoop job's committer.
//
// Such code may change anything at any time, so it must be dead before the
// tracker gives the commit grant to another attempt. The tracker waits until
// the worker has been silent for a known time. The worker has the kernel kill
// the code once it has not heard from the tracker for that long, which works
// even if all of its processes are stopped.

#ifndef WORKER_COMMIT_LEASE_H_
#define WORKER_COMMIT_LEASE_H_

#include <sys/types.h>

#include <memory>
#include <set>

#include "absl/status/statusor.h"
#include "base/files.h"
#include "base/mutex.h"
#include "base/time.h"

namespace jobtracker {

// The time for which this worker may go on committing without hearing from the
// tracker. Thread-safe.
class Lease {
 public:
  // While this exists, a process group dies when the lease runs out.
  class Watchdog {
   public:
    ~Watchdog();
    bool has_fired() const;

   private:
    friend class Lease;

    Watchdog(Lease& lease, Duration length) : lease_(lease), length_(length) {}
    absl::Status Start(pid_t group);
    void Postpone(Time renewed) const;

    Lease& lease_;
    const Duration length_;
    pid_t timer_process_ = 0;
    UniqueFd deadlines_;
    UniqueFd trigger_;
  };

  // The tracker has answered a heartbeat that was sent at this time.
  void Renew(Time sent);

  // Kills `group` once `length` has passed since the last renewal.
  absl::StatusOr<std::unique_ptr<Watchdog>> Guard(pid_t group, Duration length);

 private:
  Mutex mutex_;
  Time renewed_ ABSL_GUARDED_BY(mutex_);
  std::set<const Watchdog*> watchdogs_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace jobtracker

#endif  // WORKER_COMMIT_LEASE_H_
