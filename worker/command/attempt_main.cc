#include "worker/command/attempt_main.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <exception>
#include <memory>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/synchronization/mutex.h"
#include "worker/command/command_task.h"
#include "worker/command/plan_task.h"
#include "worker/command/streaming_command.h"
#include "worker/command/task_context.h"
#include "worker/process/status_messages.h"
#include "worker/process/supervisor.h"

namespace jobtracker {
namespace {

using attempt_process::Event;

// The standard library throws when it cannot get memory or a thread.
absl::Status RunCatching(const TaskContext& task, StreamingCommand& command,
                         Event::Result& result) {
  try {
    if (task.id.task.type != TaskType::kJobPlan) {
      return RunCommandTask(task, command);
    }
    result.set_is_last(true);
    return RunPlanTask(task);
  } catch (const std::exception& error) {
    result.set_is_last(true);
    return absl::ResourceExhaustedError(absl::StrCat(
        "its process could not get memory or a thread: ", error.what()));
  }
}

[[noreturn]] void ServeWorker(WorkerLink& worker, Supervisor& supervisor) {
  Event ready;
  ready.mutable_ready()->set_supervisor_pid(supervisor.pid());
  ready.mutable_ready()->set_total_cpu_us(TotalCpuTime().count());
  worker.Send(ready);

  std::optional<JobContext> job;
  int64_t supervised_cpu_us = 0;
  while (true) {
    attempt_process::Order order = worker.AwaitOrder();
    if (order.has_job()) job.emplace(std::move(*order.mutable_job()), worker);
    const TaskContext task = {order,
                              *ParseAttemptId(order.launch().attempt_id()),
                              *job, worker, supervisor};
    Event end;
    Event::Result& result = *end.mutable_result();
    StreamingCommand command(task);
    *result.mutable_status() =
        ToMessage(command.Finish(RunCatching(task, command, result), result));
    supervised_cpu_us =
        std::max(supervised_cpu_us, command.supervised_cpu_us());
    // If the command has killed its supervisor, its orphans have come here.
    if (supervisor.is_readable()) {
      KillDescendants();
      supervised_cpu_us = 0;
      result.set_is_last(true);
    }
    result.set_total_cpu_us(TotalCpuTime().count() + supervised_cpu_us);
    worker.Send(std::move(end));
  }
}

}  // namespace

void RunAttemptProcess(std::span<char* const> owner) {
  if (!BecomeHelperProcess(kAttemptProcessName, owner)) std::_Exit(1);
  // Debian's Abseil has this on, and gRPC then pays for it at every lock.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  // The supervisor keeps this copy open, so that the worker sees the socket
  // close only when all processes are gone.
  UniqueFd socket(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
  const absl::StatusOr<std::unique_ptr<Supervisor>> supervisor =
      Supervisor::Fork();
  WorkerLink worker(std::move(socket));
  if (supervisor.ok()) ServeWorker(worker, **supervisor);
  Event failure;
  *failure.mutable_result()->mutable_status() = ToMessage(supervisor.status());
  worker.Send(failure);
  std::_Exit(1);
}

}  // namespace jobtracker
