#ifndef WORKER_ATTEMPT_RUNNING_ATTEMPT_H_
#define WORKER_ATTEMPT_RUNNING_ATTEMPT_H_

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <future>
#include <memory>
#include <optional>
#include <string>

#include "base/clock.h"
#include "base/mutex.h"
#include "worker/attempt/attempt_context.h"
#include "worker/attempt/attempt_space.h"
#include "worker/commit/committer.h"

namespace jobtracker {

// One attempt, from its launch to its final state, on a thread of its own.
// Thread-safe.
class RunningAttempt final : private AttemptChannel, private CommitChannel {
 public:
  // Called on the attempt's thread, with COMMIT_PENDING and the final state. At
  // the final state it may destroy the attempt.
  using ReportCallback = std::function<void(const v1::AttemptReport&)>;

  // Starts it. Throws if it cannot get a thread.
  RunningAttempt(v1::Launch launch, uint64_t session, WorkerContext& worker,
                 ReportCallback report);
  // Stops the attempt, and waits for it.
  ~RunningAttempt() override;

  // Passes on the commit grant that the attempt is waiting for.
  void Commit(const v1::Commit& grant);
  void Stop();
  // Fills in its progress, reads, usage, times and status line.
  void Describe(v1::AttemptReport& report);
  // Whether it is waiting for the tracker, or for another attempt's download.
  bool is_waiting() const { return is_waiting_; }

 private:
  void ReportProgress(double fraction) override;
  void CountRead(int64_t bytes, std::chrono::nanoseconds wait) override;
  void ReportUsage(Duration cpu, int64_t peak_memory) override;
  absl::Status KeepAlive() override;
  void SetStatus(std::string status) override;
  absl::Status WithoutTimeout(absl::FunctionRef<absl::Status()> work) override;
  void OnStop(std::function<void()> stop) override;
  absl::StatusOr<v1::ReadJobFileResponse> Read(const std::string& file,
                                               int64_t offset,
                                               int64_t length) override;
  absl::Status Await(absl::FunctionRef<bool()> is_done) override;

  uint64_t session() const override { return session_; }
  absl::StatusOr<v1::ListMapOutputsResponse> ListMapOutputs(
      v1::ListMapOutputsRequest request) override;

  absl::StatusOr<v1::Commit> AwaitGrant(v1::AttemptReport pending) override;
  void MarkJobCommitted() override { job_committed_ = true; }

  template <typename Response, typename Request>
  absl::StatusOr<Response> AskTracker(Request request);
  void DescribeMeasures(v1::AttemptReport& report) const;
  // Returns its final report.
  v1::AttemptReport Run();
  absl::Status RunAndCommit(const AttemptId& id, AttemptSpace& space,
                            v1::AttemptReport& result);

  const v1::Launch launch_;
  const uint64_t session_;
  WorkerContext& worker_;
  const ReportCallback report_;
  const std::shared_ptr<CachedJob> job_;
  const Time start_ = Now();
  // Null once its processes are gone. Only its own thread uses this.
  std::unique_ptr<Allocator::Holding> holding_;

  std::atomic<Time> last_progress_ = start_;
  std::atomic<double> fraction_ = 0;
  std::atomic<int64_t> bytes_read_ = 0;
  std::atomic<int64_t> read_wait_ns_ = 0;
  std::atomic<Duration> cpu_ = Duration::zero();
  std::atomic<int64_t> peak_memory_ = 0;
  std::atomic<bool> is_timed_ = true;
  std::atomic<bool> is_waiting_ = false;
  std::atomic<bool> stopped_ = false;
  std::atomic<bool> job_committed_ = false;

  Mutex mutex_;
  CondVar granted_or_stopped_;
  std::string status_ ABSL_GUARDED_BY(mutex_);
  std::function<void()> stop_ ABSL_GUARDED_BY(mutex_);
  std::optional<v1::Commit> grant_ ABSL_GUARDED_BY(mutex_);

  const std::future<void> ended_;
};

}  // namespace jobtracker

#endif  // WORKER_ATTEMPT_RUNNING_ATTEMPT_H_
