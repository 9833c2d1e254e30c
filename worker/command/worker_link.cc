#include "worker/command/worker_link.h"

#include <poll.h>

#include <cstdlib>
#include <thread>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "base/status.h"
#include "base/text.h"
#include "google/protobuf/util/delimited_message_util.h"
#include "worker/process/framing.h"
#include "worker/process/status_messages.h"

namespace jobtracker {

WorkerLink::WorkerLink(UniqueFd socket)
    : socket_(std::move(socket)), received_(socket_.get()) {
  std::thread([this] { SendProgressUntilHangUp(); }).detach();
}

attempt_process::Order WorkerLink::AwaitOrder() {
  attempt_process::Order order;
  const MutexLock lock(receive_mutex_);
  Receive(order);
  return order;
}

void WorkerLink::Send(Event event) {
  const MutexLock lock(mutex_);
  SendLocked(std::move(event));
}

void WorkerLink::ReportProgress(double fraction) {
  const MutexLock lock(mutex_);
  progress_.set_fraction(fraction);
  has_unsent_progress_ = true;
}

void WorkerLink::CountRead(int64_t bytes, std::chrono::nanoseconds wait) {
  const MutexLock lock(mutex_);
  progress_.set_bytes_read(progress_.bytes_read() + bytes);
  progress_.set_read_wait_ns(progress_.read_wait_ns() + wait.count());
  has_unsent_progress_ = true;
}

absl::Status WorkerLink::KeepAlive() {
  const MutexLock lock(mutex_);
  has_unsent_progress_ = true;
  return absl::OkStatus();
}

absl::Status WorkerLink::WithoutTimeout(
    absl::FunctionRef<absl::Status()> work) {
  is_untimed_ = true;
  const absl::Cleanup resume = [this] { is_untimed_ = false; };
  return work();
}

template <typename Response>
absl::StatusOr<Response> WorkerLink::Ask(Event question) {
  const MutexLock lock(receive_mutex_);
  Send(std::move(question));
  attempt_process::Answer answer;
  Receive(answer);
  RETURN_IF_ERROR(FromMessage(answer.status()));
  Response response;
  response.ParseFromString(answer.response());
  return response;
}

absl::StatusOr<v1::ReadJobFileResponse> WorkerLink::Read(
    const std::string& /*file*/, int64_t offset, int64_t length) {
  Event question;
  question.mutable_read_split_file()->set_offset(offset);
  question.mutable_read_split_file()->set_length(length);
  return Ask<v1::ReadJobFileResponse>(std::move(question));
}

absl::Status WorkerLink::Await(absl::FunctionRef<bool()> is_done) {
  return WithoutTimeout([is_done] {
    while (!is_done()) {
    }
    return absl::OkStatus();
  });
}

absl::StatusOr<v1::DataHost> WorkerLink::LookUpDataHost(
    const std::string& host) {
  Event question;
  question.mutable_get_data_host()->set_host(ToValidUtf8(host));
  return Ask<v1::DataHost>(std::move(question));
}

absl::StatusOr<v1::ListDataHostsResponse> WorkerLink::ListDataHosts(
    const v1::ListDataHostsRequest& request) {
  Event question;
  *question.mutable_list_data_hosts() = request;
  return Ask<v1::ListDataHostsResponse>(std::move(question));
}

absl::StatusOr<v1::ListRacksResponse> WorkerLink::ListRacks() {
  Event question;
  question.mutable_list_racks();
  return Ask<v1::ListRacksResponse>(std::move(question));
}

void WorkerLink::Receive(google::protobuf::MessageLite& message) {
  if (!google::protobuf::util::ParseDelimitedFromZeroCopyStream(
          &message, &received_, /*clean_eof=*/nullptr)) {
    std::_Exit(1);
  }
}

void WorkerLink::SendLocked(Event event) {
  if (std::exchange(has_unsent_progress_, false)) {
    *event.mutable_progress() = progress_;
    progress_.clear_bytes_read();
    progress_.clear_read_wait_ns();
  }
  if (event.has_result()) progress_.Clear();
  if (!WriteAll(socket_.get(), Frame(event)).ok()) std::_Exit(1);
}

void WorkerLink::SendProgressUntilHangUp() {
  constexpr int kProgressIntervalMillis = 100;
  pollfd hang_up = {socket_.get(), POLLRDHUP};
  while (poll(&hang_up, 1, kProgressIntervalMillis) <= 0) {
    const MutexLock lock(mutex_);
    has_unsent_progress_ |= is_untimed_;
    if (has_unsent_progress_) SendLocked({});
  }
  std::_Exit(1);
}

}  // namespace jobtracker
