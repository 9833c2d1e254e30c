// The runner of a command job. An attempt process does the work of a map, a
// reduce or a plan. This hands it what it needs, watches it, and keeps its
// logs.

#include <chrono>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "base/status.h"
#include "base/text.h"
#include "catalog/table_format.h"
#include "proto/data_directory.h"
#include "splitmeta/file_format.h"
#include "worker/attempt/attempt_process.h"
#include "worker/attempt/attempt_watch.h"
#include "worker/attempt/plan_calls.h"
#include "worker/attempt/process_messages.h"
#include "worker/attempt/task_runner.h"
#include "worker/commit/command_committer.h"
#include "worker/input/range_opener.h"
#include "worker/input/split_record.h"
#include "worker/process/status_messages.h"
#include "worker/shuffle/fetcher.h"

namespace jobtracker {
namespace {

using attempt_process::Event;
using attempt_process::Order;

// Sorting counts towards a task's memory, and may take a quarter of it.
constexpr int64_t kLimitOverSortMemory = 4;
// A process that keeps more than this after its attempt is not used again.
constexpr int64_t kMostMemoryKept = 16 << 20;

class CommandRunner final : public TaskRunner {
 public:
  // `committer` is null if the attempt does not write the job's output.
  CommandRunner(const AttemptContext& attempt,
                std::unique_ptr<CommandCommitter> committer)
      : attempt_(attempt),
        committer_(std::move(committer)),
        stderr_log_(attempt.worker.logs(), attempt.id, v1::LOG_STREAM_STDERR),
        stdout_log_(attempt.worker.logs(), attempt.id, v1::LOG_STREAM_STDOUT) {}

  absl::Status Run(v1::AttemptReport& result) override {
    if (attempt_.is_step() && !attempt_.is_plan()) {
      return absl::OkStatus();  // The committer does it all.
    }
    const absl::Status status = RunTask(result);
    result.set_failure_is_permanent(
        IsOtherFileOnSplitsHost(status) || IsNotLines(status) ||
        (attempt_.is_plan() && absl::IsInvalidArgument(status)));
    *result.mutable_stderr_tail() = stderr_log_.Close();
    *result.mutable_stdout_tail() = stdout_log_.Close();
    if (status.ok()) return status;
    result.clear_counters();
    return WithEndOfLog(status, result.stderr_tail().data());
  }

  Committer* committer() override { return committer_.get(); }

 private:
  absl::Status RunTask(v1::AttemptReport& result) {
    ASSIGN_OR_RETURN(Order order, PrepareOrder());
    if (JvmPool* jvms = attempt_.worker.jvms()) jvms->MakeRoom();
    ASSIGN_OR_RETURN(std::unique_ptr<AttemptProcess> process,
                     attempt_.worker.processes().Take(attempt_.job.directory(),
                                                      attempt_.job.owner()));
    absl::StatusOr<Event::Result> end = Execute(std::move(order), *process);
    if (!end.ok()) return WithInput(end.status());
    if (!end->is_last()) attempt_.worker.processes().Return(std::move(process));

    RETURN_IF_ERROR(FromMessage(end->status()));
    if (attempt_.is_plan()) return PlanCalls(attempt_).SubmitPlan();
    result.mutable_counters()->Swap(end->mutable_counters());
    if (!attempt_.feeds_reduces()) return stdout_log_.KeepAsOutput();
    return attempt_.worker.map_outputs().Add(
        attempt_.id, attempt_.launch.shuffle_key(), attempt_.scratch(),
        attempt_.job.owner());
  }

  // Fetches and makes all that the attempt process needs.
  absl::StatusOr<Order> PrepareOrder() {
    Order order;
    *order.mutable_launch() = attempt_.launch;
    order.mutable_launch()->clear_ticket();
    order.mutable_launch()->clear_shuffle_key();
    order.mutable_launch()->clear_secrets();
    order.set_directory(attempt_.directory());
    order.set_scratch(attempt_.scratch());
    if (attempt_.is_plan()) return order;
    const int64_t limit = attempt_.launch.resources().memory_bytes();
    order.set_sort_memory(limit > 0 ? limit / kLimitOverSortMemory
                                    : attempt_.worker.sort_memory());
    AddVariables(attempt_.unit_variables, *order.mutable_unit_variables());
    if (!attempt_.is_map()) RETURN_IF_ERROR(FetchInto(order));

    if (attempt_.job.owner().is_default()) {
      RETURN_IF_ERROR(
          attempt_.job.working_directories().Make(order.directory()));
    }
    RETURN_IF_ERROR(attempt_.job.shipped_files().Link(
        attempt_.spec, attempt_.channel, order.directory()));
    if (committer_ == nullptr) return order;
    ASSIGN_OR_RETURN(const TaskDestination destination,
                     committer_->BeginTask(attempt_.job.spare_fences()));
    order.set_task_directory(destination.directory);
    order.set_part_path(destination.part_path);
    return order;
  }

  absl::Status FetchInto(Order& order) {
    RETURN_IF_ERROR(MakeDirectories(attempt_.scratch()));
    ASSIGN_OR_RETURN(const std::vector<FetchedOutput> outputs,
                     FetchMapOutputs(attempt_));
    for (const auto& [attempt_id, segment] : outputs) {
      Order::Segment& added = *order.add_segments();
      added.set_path(segment.path);
      added.set_offset(segment.offset);
      added.set_size(segment.size);
      added.set_raw_size(segment.raw_size);
    }
    return absl::OkStatus();
  }

  Order::Job DescribeJob() const {
    Order::Job job;
    *job.mutable_spec() = attempt_.spec;
    job.set_host(attempt_.worker.host());
    *job.mutable_secrets() = attempt_.launch.secrets();
    AddVariables(
        attempt_.job.owner().Personalize(attempt_.worker.environment()),
        *job.mutable_environment());
    for (const ServedFileSystem::Root& root : attempt_.worker.data().roots()) {
      Order::Job::DataRoot& added = *job.add_data_roots();
      *added.mutable_directory() = ToProto(root.directory);
      added.set_real_path(root.real_path);
    }
    job.set_spool_directory(attempt_.job.spool_directory());
    job.set_table_plan_file(
        attempt_.job.shipped_files().PathOf(kTableInputFile));
    return job;
  }

  // After an error, the process must be ended.
  absl::StatusOr<Event::Result> Execute(Order order, AttemptProcess& process) {
    attempt_.channel.OnStop([&process] { process.Kill(); });
    absl::Cleanup unregister = [this] { attempt_.channel.OnStop(nullptr); };
    RETURN_IF_ERROR(process.Prepare(attempt_.launch));
    if (process.job() != attempt_.job.directory()) {
      *order.mutable_job() = DescribeJob();
      process.set_job(attempt_.job.directory(), attempt_.launch.has_secrets());
    }
    AttemptWatch watch(attempt_, process.enclosure(), process.total_cpu());
    absl::StatusOr<Event::Result> end = Follow(order, process, watch);
    std::move(unregister).Invoke();
    if (end.ok())
      watch.NoteEnded(process.total_cpu(), end->largest_resident_bytes());
    RETURN_IF_ERROR(watch.Judge(end.status()));
    // If the attempt was stopped just as it ended, the process may be dying.
    if (!attempt_.channel.KeepAlive().ok() ||
        (watch.peak_memory() > kMostMemoryKept &&
         process.enclosure().Sample(INT64_MAX).memory > kMostMemoryKept)) {
      end->set_is_last(true);
    }
    return end;
  }

  absl::StatusOr<Event::Result> Follow(const Order& order,
                                       AttemptProcess& process,
                                       AttemptWatch& watch) {
    HomeCpus& cpus = attempt_.worker.home_cpus();
    const std::optional<int> home = attempt_.is_likely_short()
                                        ? cpus.Take(process.home_cpu())
                                        : std::nullopt;
    const absl::Cleanup release = [&] {
      if (home) cpus.Release(*home);
    };
    process.MoveHome(home);
    RETURN_IF_ERROR(process.Send(order));
    while (true) {
      ASSIGN_OR_RETURN(std::optional<Event> event,
                       process.Receive(watch.MillisUntilDue()));
      if (event) RETURN_IF_ERROR(Handle(*event, process));
      if (event && event->has_result())
        return std::move(*event->mutable_result());
      // One that lasts until its first check is not short after all.
      if (watch.MillisUntilDue() == 0) process.MoveHome(std::nullopt);
      RETURN_IF_ERROR(watch.CheckIfDue());
    }
  }

  absl::Status Handle(const Event& event, AttemptProcess& process) {
    AttemptChannel& channel = attempt_.channel;
    if (event.has_progress()) {
      const Event::Progress& progress = event.progress();
      channel.ReportProgress(progress.fraction());
      channel.CountRead(progress.bytes_read(),
                        std::chrono::nanoseconds(progress.read_wait_ns()));
    }
    switch (event.kind_case()) {
      case Event::kStdoutData:
        stdout_log_.Append(event.stdout_data());
        return stdout_log_.loss();
      case Event::kStderrData:
        stderr_log_.Append(event.stderr_data());
        return absl::OkStatus();
      case Event::kStatusLine:
        channel.SetStatus(ToValidUtf8(event.status_line()));
        return absl::OkStatus();
      case Event::kReadSplitFile:
        return process.Send(AnswerWith(
            channel.Read(attempt_.launch.split_index().split_location(),
                         event.read_split_file().offset(),
                         event.read_split_file().length())));
      case Event::kGetDataHost:
        return process.Send(AnswerWith(attempt_.worker.LookUpDataHost(
            attempt_.id.task.job, event.get_data_host().host())));
      case Event::kListDataHosts:
        return process.Send(AnswerWith(
            PlanCalls(attempt_).ListDataHosts(event.list_data_hosts())));
      case Event::kListRacks:
        return process.Send(AnswerWith(PlanCalls(attempt_).ListRacks()));
      default:
        return absl::OkStatus();
    }
  }

  // For a map whose process could not name its input itself.
  absl::Status WithInput(const absl::Status& failure) const {
    if (!attempt_.is_map()) return failure;
    const auto split = FetchSplit(attempt_.launch, attempt_.channel);
    return split.ok() ? NameInput(failure, *split) : failure;
  }

  const AttemptContext& attempt_;
  const std::unique_ptr<CommandCommitter> committer_;
  LogWriter stderr_log_;
  LogWriter stdout_log_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<TaskRunner>> MakeCommandRunner(
    const AttemptContext& attempt) {
  std::unique_ptr<CommandCommitter> committer;
  if (!attempt.spec.output().empty() && !attempt.feeds_reduces() &&
      !attempt.is_plan()) {
    ASSIGN_OR_RETURN(committer, MakeCommandCommitter(attempt));
  }
  return std::make_unique<CommandRunner>(attempt, std::move(committer));
}

}  // namespace jobtracker
