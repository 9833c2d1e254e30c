#ifndef WORKER_COMMAND_STREAMING_ENVIRONMENT_H_
#define WORKER_COMMAND_STREAMING_ENVIRONMENT_H_

#include <string>
#include <vector>

#include "splitmeta/input_split.h"
#include "worker/command/task_context.h"

namespace jobtracker {

// A command's variables, as NAME=VALUE: those that it inherits, and one for
// each key of the job and the attempt, in its old and its new spelling, as
// Hadoop Streaming sets them.
//
// `split` is empty for a reduce, and `output_directory` if the command has
// nowhere to put side files.
std::vector<std::string> StreamingEnvironment(
    const TaskContext& attempt, const InputSplit& split,
    const std::string& output_directory);

}  // namespace jobtracker

#endif  // WORKER_COMMAND_STREAMING_ENVIRONMENT_H_
