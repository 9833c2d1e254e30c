#ifndef WORKER_ATTEMPT_RUNNING_ATTEMPT_H_
#define WORKER_ATTEMPT_RUNNING_ATTEMPT_H_

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <thread>

#include "base/clock.h"
#include "base/mutex.h"
#include "client/connection/connection.h"
#include "worker/attempt/task_runner.h"
#include "worker/disk/disk_watch.h"

namespace jobtracker {

// One attempt, from its launch to its final state, on a thread of its own.
// Thread-safe.
class RunningAttempt final : private AttemptChannel, private CommitChannel {
 public:
  struct Surroundings {
    Workshop& workshop;
    Connection& connection;
    uint64_t session;
    // Called on the attempt's thread with COMMIT_PENDING and the final state.
    std::function<void(v1::AttemptReport)> report;
    // Null if the worker does not watch its disk.
    DiskWatch* disk = nullptr;
  };

  RunningAttempt(v1::Launch launch, std::shared_ptr<CachedJob> job,
                 Surroundings surroundings);
  // Stops the attempt, and waits for it.
  ~RunningAttempt() override;

  void Commit(const v1::Commit& commit);
  void Stop();
  void Describe(v1::AttemptReport& report);
  // Whether it can go on only once the tracker, or a sibling, lets it.
  bool is_waiting() const { return is_waiting_; }

 private:
  void NoteProgress(double fraction) override;
  absl::Status KeepAlive() override;
  void SetStatus(std::string status) override;
  absl::Status WithoutTimeout(absl::FunctionRef<absl::Status()> work) override;
  void OnStop(std::function<void()> stop) override;
  absl::StatusOr<v1::ReadJobFileResponse> Fetch(const std::string& file,
                                                int64_t offset) override;
  absl::Status Await(absl::FunctionRef<bool()> is_over) override;

  absl::StatusOr<v1::ListMapOutputsResponse> ListMapOutputs(
      v1::ListMapOutputsRequest request) override;

  absl::StatusOr<v1::Commit> AwaitGrant(v1::AttemptReport pending) override;
  void NoteJobCommitted() override { job_committed_ = true; }

  template <typename Response, typename Request>
  absl::StatusOr<Response> AskTracker(Request request);
  void Live();
  absl::Status Work(v1::AttemptReport& result);

  const v1::Launch launch_;
  const std::shared_ptr<CachedJob> job_;
  const Surroundings surroundings_;
  const Time start_ = Now();

  std::atomic<Time> last_progress_ = start_;
  std::atomic<double> fraction_ = 0;
  std::atomic<bool> is_timed_ = true;
  std::atomic<bool> is_waiting_ = false;
  std::atomic<bool> stopped_ = false;
  std::atomic<bool> job_committed_ = false;

  Mutex mutex_;
  CondVar ordered_;
  std::string status_ ABSL_GUARDED_BY(mutex_);
  std::function<void()> stop_ ABSL_GUARDED_BY(mutex_);
  std::optional<v1::Commit> commit_ ABSL_GUARDED_BY(mutex_);

  std::thread thread_;
};

}  // namespace jobtracker

#endif  // WORKER_ATTEMPT_RUNNING_ATTEMPT_H_
