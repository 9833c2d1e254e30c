#ifndef WORKER_COMMAND_STREAMING_COMMAND_H_
#define WORKER_COMMAND_STREAMING_COMMAND_H_

#include <array>
#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "splitmeta/input_split.h"
#include "storage/file_system.h"
#include "worker/command/stderr_parser.h"
#include "worker/command/task_context.h"
#include "worker/input/task_input.h"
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

  explicit StreamingCommand(const TaskContext& task) : task_(task) {}

  // Closes the output if the command succeeds.
  absl::Status Run(const Options& options);

  // Adds to the attempt's standard output, which is kept with its logs.
  void Print(absl::string_view text);

  // Adds a line to the attempt's log.
  void Warn(absl::string_view text);

  // Of the last command.
  int64_t output_bytes() const { return output_bytes_; }
  // All that the supervisor had used by that command's end. Zero if none has
  // ended.
  int64_t supervised_cpu_us() const { return supervised_cpu_us_; }
  // Sets one of Hadoop's TaskCounters.
  void Count(const char* name, int64_t value);

  // Puts the counters and the commands' peak in `result`, and returns the
  // task's final status. Call it once with the status so far, even if Run was
  // never reached.
  absl::Status Finish(absl::Status status,
                      attempt_process::Event::Result& result);

 private:
  absl::Status Pump(Process& process, const Options& options);
  absl::Status Feed(UniqueFd& pipe, TaskInput& input);
  absl::Status TakeOutput(UniqueFd& pipe, OutputStream* output);
  // Also passes on the status line, if that has changed.
  void Log(std::string text);

  const TaskContext& task_;
  absl::string_view unsent_;
  int64_t output_bytes_ = 0;
  StderrParser::Counters own_counters_;
  StderrParser stderr_parser_;
  int64_t supervised_cpu_us_ = 0;
  int64_t largest_resident_ = 0;
  std::array<char, 64 << 10> buffer_;
};

}  // namespace jobtracker

#endif  // WORKER_COMMAND_STREAMING_COMMAND_H_
