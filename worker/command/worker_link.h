#ifndef WORKER_COMMAND_WORKER_LINK_H_
#define WORKER_COMMAND_WORKER_LINK_H_

#include <atomic>
#include <chrono>
#include <cstdint>
#include <string>

#include "base/files.h"
#include "base/mutex.h"
#include "google/protobuf/io/zero_copy_stream_impl.h"
#include "jobtracker/attempt/attempt.pb.h"
#include "worker/cache/job_file_source.h"

namespace jobtracker {

// An attempt process's socket to its worker. It ends the process as soon as the
// worker is gone, so no call here fails for that reason. Thread-safe.
class WorkerLink final : public JobFileSource {
 public:
  using Event = attempt_process::Event;

  // Starts a thread, which runs for as long as the process.
  explicit WorkerLink(UniqueFd socket);

  attempt_process::Order AwaitOrder();
  void Send(Event event);

  // These are as in AttemptChannel. The worker hears of them with the next
  // event, or after a moment.
  void ReportProgress(double fraction);
  void CountRead(int64_t bytes, std::chrono::nanoseconds wait);
  absl::Status KeepAlive();
  absl::Status WithoutTimeout(absl::FunctionRef<absl::Status()> work);

  // Only the attempt's own split file can be read.
  absl::StatusOr<v1::ReadJobFileResponse> Read(const std::string& file,
                                               int64_t offset,
                                               int64_t length) override;
  absl::Status Await(absl::FunctionRef<bool()> is_done) override;
  absl::StatusOr<v1::DataHost> LookUpDataHost(const std::string& host);
  // Only an attempt that plans can make these two calls.
  absl::StatusOr<v1::ListDataHostsResponse> ListDataHosts(
      const v1::ListDataHostsRequest& request);
  absl::StatusOr<v1::ListRacksResponse> ListRacks();

 private:
  template <typename Response>
  absl::StatusOr<Response> Ask(Event question);
  void Receive(google::protobuf::MessageLite& message)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(receive_mutex_);
  void SendLocked(Event event) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  [[noreturn]] void SendProgressUntilHangUp();

  const UniqueFd socket_;
  Mutex receive_mutex_;
  google::protobuf::io::FileInputStream received_
      ABSL_GUARDED_BY(receive_mutex_);

  Mutex mutex_;
  Event::Progress progress_ ABSL_GUARDED_BY(mutex_);
  bool has_unsent_progress_ ABSL_GUARDED_BY(mutex_) = false;
  std::atomic<bool> is_untimed_ = false;
};

}  // namespace jobtracker

#endif  // WORKER_COMMAND_WORKER_LINK_H_
