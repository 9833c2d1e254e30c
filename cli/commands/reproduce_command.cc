#include <unistd.h>

#include <string>

#include "absl/cleanup/cleanup.h"
#include "base/files.h"
#include "base/status.h"
#include "cli/commands/job_commands.h"
#include "cli/exit_status.h"
#include "cli/signals.h"
#include "cli/terminal/output.h"
#include "worker/reproduction.h"

namespace jobtracker::cli {

absl::Status Reproduce(const JobFlags& flags) {
  PrepareToServe();
  ASSIGN_OR_RETURN(const auto connection, Connect(flags.connection));
  Connection& tracker = *connection;
  ASSIGN_OR_RETURN(const v1::ListTasksRequest request, SelectTasks(flags));
  ASSIGN_OR_RETURN(const auto page,
                   tracker.Call<v1::ListTasksResponse>(request));
  const v1::Task& task = page.tasks(0);
  ASSIGN_OR_RETURN(const std::string directory, MakeScratchDirectory());
  const absl::Cleanup remove = [&directory] {
    RemoveTree(directory).IgnoreError();
  };
  // The supervisor kills the command once this process is gone.
  const StopSignalHandler handler([&directory](int) {
    RemoveTree(directory).IgnoreError();
    _exit(kExitFailure);
  });
  const absl::Status status = ReproduceTask(
      tracker, {.job_id = flags.job_id,
                .task = task,
                .files = flags.files,
                .directory = directory,
                .print_stdout =
                    [](absl::string_view bytes) {
                      return WriteAll(STDOUT_FILENO, bytes);
                    },
                .print_stderr =
                    [](absl::string_view bytes) {
                      WriteAll(STDERR_FILENO, bytes).IgnoreError();
                    },
                .tell = PrintToStderr});
  if (status.ok()) {
    PrintToStderr(task.task_id() + " succeeded here; nothing is committed");
  }
  return Annotate(task.task_id(), status);
}

}  // namespace jobtracker::cli
