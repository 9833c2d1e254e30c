#include "worker/attempt/running_attempt.h"

#include <chrono>
#include <cstdint>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/limits.h"
#include "base/log.h"
#include "base/status.h"
#include "base/text.h"
#include "worker/attempt/attempt_space.h"

namespace jobtracker {

RunningAttempt::RunningAttempt(v1::Launch launch,
                               std::shared_ptr<CachedJob> job,
                               Surroundings surroundings)
    : launch_(std::move(launch)),
      job_(std::move(job)),
      surroundings_(std::move(surroundings)),
      thread_([this] { Live(); }) {}

RunningAttempt::~RunningAttempt() {
  Stop();
  thread_.join();
}

void RunningAttempt::Commit(const v1::Commit& commit) {
  const MutexLock lock(mutex_);
  commit_ = commit;
  last_progress_ = Now();
  ordered_.notify_one();
}

void RunningAttempt::Stop() {
  const MutexLock lock(mutex_);
  stopped_ = true;
  if (stop_) stop_();
  ordered_.notify_one();
}

void RunningAttempt::Describe(v1::AttemptReport& report) {
  const Time now = Now();
  report.set_progress(fraction_);
  report.set_job_committed(job_committed_);
  report.set_elapsed_ms((now - start_).count());
  report.set_idle_ms(
      is_timed_ && !is_waiting_ ? (now - last_progress_.load()).count() : 0);
  const MutexLock lock(mutex_);
  report.set_message(status_);
}

void RunningAttempt::NoteProgress(double fraction) {
  fraction_ = fraction;
  last_progress_ = Now();
}

absl::Status RunningAttempt::KeepAlive() {
  last_progress_ = Now();
  return stopped_ ? absl::CancelledError("stopped") : absl::OkStatus();
}

void RunningAttempt::SetStatus(std::string status) {
  const MutexLock lock(mutex_);
  status_ = std::move(status);
}

absl::Status RunningAttempt::WithoutTimeout(
    absl::FunctionRef<absl::Status()> work) {
  is_timed_ = false;
  const absl::Status status = work();
  last_progress_ = Now();
  is_timed_ = true;
  return status;
}

void RunningAttempt::OnStop(std::function<void()> stop) {
  const MutexLock lock(mutex_);
  stop_ = std::move(stop);
  if (stop_ && stopped_) stop_();
}

// Waiting for a tracker that is away is no fault of the attempt's.
template <typename Response, typename Request>
absl::StatusOr<Response> RunningAttempt::AskTracker(Request request) {
  request.set_session(surroundings_.session);
  absl::StatusOr<Response> answer;
  RETURN_IF_ERROR(Await([&] {
    answer = surroundings_.connection.Call<Response>(
        request, {.retry_timeout = std::chrono::milliseconds(500),
                  .wait = std::chrono::seconds(5)});
    return !IsTransient(answer.status());
  }));
  return answer;
}

absl::Status RunningAttempt::Await(absl::FunctionRef<bool()> is_over) {
  is_waiting_ = true;
  const absl::Cleanup go_on = [this] {
    last_progress_ = Now();
    is_waiting_ = false;
  };
  do {
    RETURN_IF_ERROR(KeepAlive());
  } while (!is_over());
  return absl::OkStatus();
}

absl::StatusOr<v1::ReadJobFileResponse> RunningAttempt::Fetch(
    const std::string& file, int64_t offset) {
  v1::ReadJobFileRequest request;
  request.set_file(file);
  request.set_offset(offset);
  return AskTracker<v1::ReadJobFileResponse>(std::move(request));
}

absl::StatusOr<v1::ListMapOutputsResponse> RunningAttempt::ListMapOutputs(
    v1::ListMapOutputsRequest request) {
  return AskTracker<v1::ListMapOutputsResponse>(std::move(request));
}

void RunningAttempt::Live() {
  v1::AttemptReport result;
  result.set_attempt_id(launch_.attempt_id());
  AttemptSpace space(launch_, *job_, surroundings_.workshop,
                     surroundings_.disk);
  const absl::Status status =
      space.Run([&] { return Work(result); }, [this] { Stop(); });
  if (status.ok()) {
    result.set_state(v1::ATTEMPT_STATE_SUCCEEDED);
  } else {
    result.set_worker_at_fault(space.is_workers_fault());
    result.set_state(stopped_ && !space.has_filled_the_disk()
                         ? v1::ATTEMPT_STATE_KILLED
                         : v1::ATTEMPT_STATE_FAILED);
    result.set_message(
        ToValidUtf8(status.message().substr(0, kMaxMessageTextBytes)));
  }
  surroundings_.report(std::move(result));
}

absl::Status RunningAttempt::Work(v1::AttemptReport& result) {
  const std::optional<AttemptId> id = ParseAttemptId(launch_.attempt_id());
  if (!id) return Invalid("this worker is too old for this kind of task");
  ASSIGN_OR_RETURN(const v1::JobSpec* spec, job_->Spec(*this));
  const Assignment assignment = {launch_,
                                 *id,
                                 *spec,
                                 *job_,
                                 surroundings_.workshop,
                                 *this,
                                 surroundings_.workshop.ScratchOf(*id)};
  ASSIGN_OR_RETURN(const std::unique_ptr<TaskRunner> runner,
                   spec->runner() == kHadoopRunner
                       ? MakeHadoopRunner(assignment)
                       : MakeCommandRunner(assignment));
  absl::Status status = runner->Run(result);
  Describe(result);
  // A pipeline can miss its files and still exit with status 0.
  if (status.ok() && IsMapOrReduce(id->task.type) &&
      surroundings_.disk != nullptr && surroundings_.disk->HasLostFiles(*id))
    status = absl::DataLossError("its directory was removed while it ran");
  if (Committer* committer = status.ok() ? runner->committer() : nullptr)
    status = RunCommit(launch_, *committer, *this, result);
  result.set_output_missing(IsOutputMissing(status));
  if (result.output_missing())
    LogWarning(launch_.attempt_id(), ": ", status.message());
  return status;
}

absl::StatusOr<v1::Commit> RunningAttempt::AwaitGrant(
    v1::AttemptReport pending) {
  pending.set_attempt_id(launch_.attempt_id());
  pending.set_state(v1::ATTEMPT_STATE_COMMIT_PENDING);
  pending.set_elapsed_ms((Now() - start_).count());
  surroundings_.report(std::move(pending));
  const MutexLock lock(mutex_);
  while (!stopped_ && !commit_) ordered_.wait(mutex_);
  if (stopped_) return absl::CancelledError("stopped before its commit");
  return *commit_;
}

}  // namespace jobtracker
