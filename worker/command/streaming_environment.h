#ifndef WORKER_COMMAND_STREAMING_ENVIRONMENT_H_
#define WORKER_COMMAND_STREAMING_ENVIRONMENT_H_

#include <string>

#include "splitmeta/input_split.h"
#include "worker/command/task_context.h"

namespace jobtracker {

// A command's variables are those that it inherits, and one for each key of the
// job and the attempt, in its old and its new spelling, as Hadoop Streaming
// sets them. These are the ones that all of a job's commands on a worker have.
Environment JobVariables(const attempt_process::Order::Job& job);

// The rest, which override those. `split` is empty for a reduce, and
// `output_directory` if the command has nowhere to put side files.
Environment TaskVariables(const TaskContext& attempt, const InputSplit& split,
                          const std::string& output_directory);

}  // namespace jobtracker

#endif  // WORKER_COMMAND_STREAMING_ENVIRONMENT_H_
