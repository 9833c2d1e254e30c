#ifndef WORKER_COMMAND_TASK_OUTPUT_H_
#define WORKER_COMMAND_TASK_OUTPUT_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "storage/file_system.h"
#include "worker/command/task_context.h"

namespace jobtracker {

struct TaskOutput {
  // Takes the command's standard output. It is closed if the command succeeds.
  std::unique_ptr<OutputStream> stream;
  // Where the command may put more files to be committed, or empty.
  std::string side_file_directory;
};

// For a task that writes the job's output, in the directory that its committer
// has made.
absl::StatusOr<TaskOutput> OpenTaskOutput(const TaskContext& task);

}  // namespace jobtracker

#endif  // WORKER_COMMAND_TASK_OUTPUT_H_
