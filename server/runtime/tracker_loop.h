#ifndef SERVER_RUNTIME_TRACKER_LOOP_H_
#define SERVER_RUNTIME_TRACKER_LOOP_H_

#include <atomic>
#include <future>
#include <memory>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "base/clock.h"
#include "base/mailbox.h"
#include "base/mutex.h"
#include "server/core/reply.h"
#include "server/core/tracker.h"
#include "server/runtime/latency.h"
#include "server/store/space/leader_store.h"
#include "server/store/space/store_space.h"

namespace jobtracker {

// Runs a Tracker for one epoch: one thread owns it, and a second does its
// writing. Thread-safe.
class TrackerLoop {
 public:
  using Task = absl::AnyInvocable<void(Tracker&)>;

  // The tracker acts only until `lease_end`, which its owner keeps moving.
  TrackerLoop(std::unique_ptr<Tracker> tracker,
              std::unique_ptr<LeaderStore> store, Time lease_end);
  ~TrackerLoop() { Stop(); }

  // Writes what is unsaved, if it can, and tells all waiting callers to try
  // again. Only the owner calls this.
  void Stop();

  int epoch() const { return epoch_; }
  // For whatever is written on behalf of this epoch.
  LeaderStore& store() { return *store_; }
  StoreSpace& space() { return space_; }

  void ExtendLease(Time end) { lease_end_ = end; }
  bool HasLease() const { return Now() < lease_end_.load(); }

  // Runs `task` on the tracker's thread. It must not block. It is dropped if
  // the tracker has stopped or has no lease.
  void Post(Task task) { tasks_.Push(std::move(task)); }

  // Posts a call to Tracker::Heartbeat.
  void PostHeartbeat(WorkerCall call, Reply<v1::HeartbeatResponse> reply);

  // From a heartbeat's arrival until the tracker has scheduled on it.
  const Latency& heartbeat_latency() const { return heartbeat_latency_; }
  const Latency& write_latency() const { return write_latency_; }

  // Runs `call(Tracker&, Reply<T>)` there and waits for the reply.
  template <typename T, typename Call>
  absl::StatusOr<T> Await(Call call) {
    std::promise<absl::StatusOr<T>> promise;
    std::future<absl::StatusOr<T>> result = promise.get_future();
    Reply<T> reply(
        [promise = std::move(promise)](absl::StatusOr<T> value) mutable {
          promise.set_value(std::move(value));
        });
    Post([&call, reply = std::move(reply)](Tracker& tracker) mutable {
      call(tracker, std::move(reply));
    });
    return result.get();
  }

  // Runs `query(Tracker&)` there and returns its result.
  template <typename T, typename Query>
  absl::StatusOr<T> Ask(Query query) {
    return Await<T>([&query](Tracker& tracker, Reply<T> reply) {
      reply.Send(query(tracker));
    });
  }

  // Runs `change(Tracker&)` there and waits until its effect is stored.
  template <typename Function>
  absl::Status Change(Function change) {
    return Await<Done>([&change](Tracker& tracker, Reply<Done> reply) {
             tracker.Change([&] { return change(tracker); }, std::move(reply));
           })
        .status();
  }

  // Whether the scheduler has the job.
  absl::StatusOr<bool> IsActive(const JobId& id);

  // Ask before making room for a job, so that no history is deleted for one
  // that AddJob would refuse.
  absl::Status CheckLoad(const std::string& user, int64_t tasks,
                         const Limits& limits);

  // Indexes a job on this thread, then gives it to the scheduler and waits
  // until it is stored.
  absl::Status AddJob(std::unique_ptr<JobInProgress> job, const Limits& limits);

 private:
  void RunTurns();
  void RunChores();
  // Returns whether there was one to start.
  bool StartWrite();
  std::optional<absl::Status> TakeWritten();

  std::unique_ptr<Tracker> tracker_;
  const std::unique_ptr<LeaderStore> store_;
  StoreSpace space_;
  const int epoch_;
  std::atomic<Time> lease_end_;

  Latency heartbeat_latency_;
  Latency write_latency_;
  // Of the heartbeats in this turn.
  std::vector<Latency::Clock::time_point> arrivals_;
  Mailbox<Task> tasks_;
  // What would hold up the tracker's thread: writing, and freeing large jobs.
  Mailbox<absl::AnyInvocable<void()>> chores_;
  // The outcome of a write. Unlike a task, it is never dropped.
  Mutex written_mutex_;
  std::optional<absl::Status> written_ ABSL_GUARDED_BY(written_mutex_);
  std::thread turn_thread_;
  std::thread chore_thread_;
};

}  // namespace jobtracker

#endif  // SERVER_RUNTIME_TRACKER_LOOP_H_
