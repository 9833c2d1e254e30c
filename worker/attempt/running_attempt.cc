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
#include "proto/runners.h"
#include "worker/attempt/attempt_watch.h"
#include "worker/attempt/task_runner.h"

namespace jobtracker {

RunningAttempt::RunningAttempt(v1::Launch launch, uint64_t session,
                               WorkerContext& worker, ReportCallback report)
    : launch_(std::move(launch)),
      session_(session),
      worker_(worker),
      report_(std::move(report)),
      job_(worker.jobs().Get(launch_, Now())),
      ended_(worker.threads().Run(
          [this] { return std::bind_front(report_, Run()); })) {}

RunningAttempt::~RunningAttempt() {
  Stop();
  ended_.wait();
}

void RunningAttempt::Commit(const v1::Commit& grant) {
  {
    const MutexLock lock(mutex_);
    grant_ = grant;
    last_progress_ = Now();
  }
  // Under the lock, it would wake only to wait for that.
  granted_or_stopped_.notify_one();
}

void RunningAttempt::Stop() {
  const MutexLock lock(mutex_);
  stopped_ = true;
  if (stop_) stop_();
  granted_or_stopped_.notify_one();
}

void RunningAttempt::Describe(v1::AttemptReport& report) {
  const Time now = Now();
  report.set_progress(fraction_);
  DescribeMeasures(report);
  report.set_job_committed(job_committed_);
  report.set_elapsed_ms((now - start_).count());
  report.set_idle_ms(
      is_timed_ && !is_waiting_ ? (now - last_progress_.load()).count() : 0);
  const MutexLock lock(mutex_);
  report.set_message(status_);
}

void RunningAttempt::DescribeMeasures(v1::AttemptReport& report) const {
  report.set_bytes_read(bytes_read_);
  report.set_read_wait_ms(
      std::chrono::round<Duration>(std::chrono::nanoseconds(read_wait_ns_))
          .count());
  report.mutable_usage()->set_cpu_ms(cpu_.load().count());
  report.mutable_usage()->set_peak_memory_bytes(peak_memory_);
}

void RunningAttempt::ReportUsage(Duration cpu, int64_t peak_memory) {
  cpu_ = cpu;
  peak_memory_ = peak_memory;
}

void RunningAttempt::CountRead(int64_t bytes, std::chrono::nanoseconds wait) {
  bytes_read_ += bytes;
  read_wait_ns_ += wait.count();
}

void RunningAttempt::ReportProgress(double fraction) {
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

// Retries for as long as the tracker is unreachable, with the timeout
// suspended.
template <typename Response, typename Request>
absl::StatusOr<Response> RunningAttempt::AskTracker(Request request) {
  request.set_session(session_);
  absl::StatusOr<Response> answer;
  RETURN_IF_ERROR(Await([&] {
    answer = worker_.tracker().Call<Response>(
        request, {.retry_timeout = std::chrono::milliseconds(500),
                  .wait = std::chrono::seconds(5)});
    return !IsTransient(answer.status());
  }));
  return answer;
}

absl::Status RunningAttempt::Await(absl::FunctionRef<bool()> is_done) {
  is_waiting_ = true;
  const absl::Cleanup stop_waiting = [this] {
    last_progress_ = Now();
    is_waiting_ = false;
  };
  do {
    RETURN_IF_ERROR(KeepAlive());
  } while (!is_done());
  return absl::OkStatus();
}

absl::StatusOr<v1::ReadJobFileResponse> RunningAttempt::Read(
    const std::string& file, int64_t offset, int64_t length) {
  v1::ReadJobFileRequest request;
  request.set_file(file);
  request.set_offset(offset);
  request.set_length(length);
  return AskTracker<v1::ReadJobFileResponse>(std::move(request));
}

absl::StatusOr<v1::ListMapOutputsResponse> RunningAttempt::ListMapOutputs(
    v1::ListMapOutputsRequest request) {
  return AskTracker<v1::ListMapOutputsResponse>(std::move(request));
}

v1::AttemptReport RunningAttempt::Run() {
  v1::AttemptReport result;
  result.set_attempt_id(launch_.attempt_id());
  const std::optional<AttemptId> id = ParseAttemptId(launch_.attempt_id());
  AttemptSpace space(worker_, *job_);
  const absl::Status status =
      id ? space.Run(
               *id, launch_.job_uuid(),
               [&] { return RunAndCommit(*id, space, result); },
               [this] { Stop(); })
         : Invalid("this worker is too old for this kind of task");
  holding_.reset();
  DescribeMeasures(result);
  if (status.ok()) {
    result.set_state(v1::ATTEMPT_STATE_SUCCEEDED);
  } else {
    result.set_worker_at_fault(space.is_workers_fault() ||
                               IsHostOutOfReach(status));
    result.set_out_of_memory(IsOutOfMemory(status));
    result.set_state(stopped_ && !space.has_filled_the_disk()
                         ? v1::ATTEMPT_STATE_KILLED
                         : v1::ATTEMPT_STATE_FAILED);
    result.set_message(
        ToValidUtf8(status.message().substr(0, kMaxMessageTextBytes)));
  }
  return result;
}

absl::Status RunningAttempt::RunAndCommit(const AttemptId& id,
                                          AttemptSpace& space,
                                          v1::AttemptReport& result) {
  ASSIGN_OR_RETURN(const v1::JobSpec* spec, job_->spec().Get(*this));
  const absl::Status has_owner = job_->FindOwner(*this);
  result.set_failure_is_permanent(absl::IsPermissionDenied(has_owner));
  RETURN_IF_ERROR(has_owner);
  for (const std::string& path :
       {job_->directory(), worker_.DirectoryOf(id), worker_.ScratchOf(id)}) {
    RETURN_IF_ERROR(job_->owner().MakeDirectory(path));
  }
  const JobOwner::Acting as_owner(job_->owner());

  ASSIGN_OR_RETURN(holding_, worker_.allocator().Take(launch_.resources()));
  const AttemptContext attempt = {
      launch_, id, *spec, *job_, worker_, *this, holding_->variables()};
  const bool is_java = spec->runner() == kHadoopRunner;
  ASSIGN_OR_RETURN(
      const std::unique_ptr<TaskRunner> runner,
      is_java ? MakeHadoopRunner(attempt) : MakeCommandRunner(attempt));
  absl::Status status = runner->Run(result);
  // A JVM lives on, to commit.
  if (!is_java) holding_.reset();
  Describe(result);
  // A shell pipeline can fail to find its files and still exit with status 0.
  DiskWatch* const disk = worker_.disk_watch();
  if (status.ok() && !attempt.is_step() && disk != nullptr &&
      disk->HasLostFiles(id)) {
    status = absl::DataLossError("its directory was removed while it ran");
  }
  if (status.ok() && !is_java && attempt.is_likely_short()) {
    space.RecycleDirectory(id);
  } else {
    job_->working_directories().RemoveSpares();
  }
  if (Committer* committer = status.ok() ? runner->committer() : nullptr) {
    status = RunCommit(launch_, *committer, *this, result);
  }
  result.set_output_missing(IsOutputMissing(status));
  if (result.output_missing()) {
    LogWarning(launch_.attempt_id(), ": ", status.message());
  }
  return status;
}

absl::StatusOr<v1::Commit> RunningAttempt::AwaitGrant(
    v1::AttemptReport pending) {
  pending.set_attempt_id(launch_.attempt_id());
  pending.set_state(v1::ATTEMPT_STATE_COMMIT_PENDING);
  pending.set_elapsed_ms((Now() - start_).count());
  DescribeMeasures(pending);
  if (holding_ != nullptr && launch_.has_resources()) {
    *pending.mutable_resources() = launch_.resources();
  }
  report_(pending);
  const MutexLock lock(mutex_);
  while (!stopped_ && !grant_) granted_or_stopped_.wait(mutex_);
  if (stopped_) return absl::CancelledError("stopped before its commit");
  return *grant_;
}

}  // namespace jobtracker
