#ifndef WORKER_COMMAND_COMMAND_TASK_H_
#define WORKER_COMMAND_COMMAND_TASK_H_

#include "absl/status/status.h"
#include "worker/command/streaming_command.h"
#include "worker/command/task_context.h"

namespace jobtracker {

// Connects the job's command to its input, which is a split or merged map
// output, and to its output: the shuffle, the committer's directory or the log.
absl::Status RunCommandTask(const TaskContext& task, StreamingCommand& command);

}  // namespace jobtracker

#endif  // WORKER_COMMAND_COMMAND_TASK_H_
