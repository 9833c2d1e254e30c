#ifndef WORKER_COMMAND_STREAMING_COMMAND_H_
#define WORKER_COMMAND_STREAMING_COMMAND_H_

#include <array>
#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "splitmeta/input_split.h"
#include "storage/file_system.h"
#include "worker/attempt/attempt_context.h"
#include "worker/command/stderr_parser.h"
#include "worker/input/task_input.h"
#include "worker/logs/task_logs.h"
#include "worker/process/process.h"

namespace jobtracker {

// Runs an attempt's shell commands by Hadoop Streaming's conventions: a
// reducer, or a mapper and then any combiner. This feeds standard input, and
// collects the output, log and counters, without ever blocking on one of the
// pipes.
class StreamingCommand {
 public:
  struct Options {
    std::string command;
    // Null if the command reads nothing.
    TaskInput* input = nullptr;
    // Null sends the output to the log.
    OutputStream* output = nullptr;
    // Where the command may put more files to be committed, or empty.
    std::string output_directory;
    InputSplit split;
    // The task's progress when the command starts.
    double initial_progress = 0;
  };

  explicit StreamingCommand(const AttemptContext& attempt);

  // Closes the output if the command succeeds.
  absl::Status Run(const Options& options);

  // Makes `text` the attempt's standard output, which is kept with its logs.
  absl::Status Print(absl::string_view text);

  // Adds a line to the attempt's log.
  void Warn(absl::string_view text);

  // Of the last command.
  int64_t output_bytes() const { return output_bytes_; }
  // Sets one of Hadoop's TaskCounters.
  void Count(const char* name, int64_t value);

  // Puts the logs' tails and the counters in `result`, and returns the task's
  // final status. Call it once with the status so far, even if Run was never
  // reached.
  absl::Status Finish(absl::Status status, v1::AttemptReport& result);

 private:
  absl::Status Pump(Process& process, const Options& options);
  absl::Status Feed(UniqueFd& pipe, TaskInput& input);
  absl::Status TakeOutput(UniqueFd& pipe, OutputStream* output);
  void ForwardStatus();

  const AttemptContext& attempt_;
  const std::string directory_;
  bool has_directory_ = false;
  absl::string_view unsent_;
  int64_t output_bytes_ = 0;
  StderrParser::Counters own_counters_;
  StderrParser stderr_parser_;
  LogWriter stderr_log_;
  LogWriter stdout_log_;
  std::array<char, 64 << 10> buffer_;
};

}  // namespace jobtracker

#endif  // WORKER_COMMAND_STREAMING_COMMAND_H_
