#ifndef SERVER_LEADERSHIP_H_
#define SERVER_LEADERSHIP_H_

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "base/mailbox.h"
#include "base/mutex.h"
#include "jobtracker/v1/leader_service.pb.h"
#include "server/auth/credentials.h"
#include "server/config.h"
#include "server/core/reply.h"
#include "server/runtime/tracker_loop.h"
#include "server/store/store.h"

namespace jobtracker {

// Makes this process the leader whenever it can hold the store's lease, and a
// standby otherwise. With a store that is not shared, it always leads.
// Thread-safe.
class Leadership {
 public:
  Leadership(Store& store, LiveConfig& config, Credentials& credentials)
      : store_(store), config_(config), credentials_(credentials) {}
  ~Leadership() { Stop(); }

  // Makes the first try for the lease. Being a standby is no error.
  absl::Status Start();
  void Stop();

  // The event loop if this tracker leads. Otherwise kUnavailable, with the
  // reason.
  absl::StatusOr<std::shared_ptr<TrackerLoop>> Leader() const;

  bool ReachesStore() const;

  // Replies once this tracker leads with a later epoch. `key` is for Cancel.
  void Await(const void* key, int after_epoch,
             Reply<v1::AwaitLeadershipResponse> reply);
  void Cancel(const void* key);

 private:
  struct Waiter {
    int after_epoch;
    Reply<v1::AwaitLeadershipResponse> reply;
  };

  // Takes or renews the lease, and takes over or steps down to match.
  absl::Status TryToLead();
  // Recovers the stored state, and starts an event loop for a new epoch.
  absl::Status TakeOver();
  void StepDown();
  void KeepTryingToLead();
  // Null on a standby. Unlike Leader, it does not check that the lease is
  // still valid.
  std::shared_ptr<TrackerLoop> RunningLoop() const;
  bool TryAnswer(Waiter& waiter) const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  Store& store_;
  LiveConfig& config_;
  Credentials& credentials_;
  StopSignal stop_;
  std::thread lease_thread_;

  mutable Mutex mutex_;
  // Only the lease thread changes `leader_`.
  std::shared_ptr<TrackerLoop> leader_ ABSL_GUARDED_BY(mutex_);
  // Of the last try for the lease.
  absl::Status lease_status_ ABSL_GUARDED_BY(mutex_);
  std::map<const void*, Waiter> waiters_ ABSL_GUARDED_BY(mutex_);
  bool stopped_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace jobtracker

#endif  // SERVER_LEADERSHIP_H_
