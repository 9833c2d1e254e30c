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
// standby otherwise. With a store of its own it simply leads. Thread-safe.
class Leadership {
 public:
  Leadership(Store& store, LiveConfig& config, Credentials& credentials)
      : store_(store), config_(config), credentials_(credentials) {}
  ~Leadership() { Stop(); }

  // Makes the first bid. Being a standby is no error.
  absl::Status Start();
  void Stop();

  // The running tracker, or kUnavailable and why there is none.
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

  absl::Status Bid();
  absl::Status TakeOver();
  void StepDown();
  void KeepBidding();
  // Null on a standby. Unlike Leader, it does not ask whether the lease lasts.
  std::shared_ptr<TrackerLoop> RunningLoop() const;
  bool TryAnswer(Waiter& waiter) const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  Store& store_;
  LiveConfig& config_;
  Credentials& credentials_;
  StopSignal stop_;
  std::thread bidder_;

  mutable Mutex mutex_;
  // Only the bidding thread changes `leader_`.
  std::shared_ptr<TrackerLoop> leader_ ABSL_GUARDED_BY(mutex_);
  absl::Status last_bid_ ABSL_GUARDED_BY(mutex_);
  std::map<const void*, Waiter> waiters_ ABSL_GUARDED_BY(mutex_);
  bool stopped_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace jobtracker

#endif  // SERVER_LEADERSHIP_H_
