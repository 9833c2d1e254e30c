#ifndef WORKER_COMMAND_COMMAND_RUN_H_
#define WORKER_COMMAND_COMMAND_RUN_H_

#include <array>
#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "storage/file_system.h"
#include "worker/attempt/task_runner.h"
#include "worker/command/reporter.h"
#include "worker/input/task_input.h"

namespace jobtracker {

// One run of a mapper or a reducer, by Hadoop Streaming's conventions. It moves
// bytes between the input, the command and the output, without ever blocking on
// the command.
class CommandRun {
 public:
  struct Setting {
    std::string command;
    // Null for none.
    TaskInput* input = nullptr;
    // Null sends the output to the log.
    OutputStream* output = nullptr;
    // Where the command may put more files to be committed, or empty.
    std::string output_directory;
    InputSplit split;
    // The task's progress when the command starts.
    double progress = 0;
  };

  explicit CommandRun(const Assignment& task);

  // Closes the output if the command succeeds.
  absl::Status Run(const Setting& setting);

  int64_t output_bytes() const { return output_bytes_; }
  // Sets one of Hadoop's TaskCounters.
  void Count(const char* name, int64_t value);

  // Call once, with how the task went, even if that was before Run.
  absl::Status Finish(absl::Status status, v1::AttemptReport& result);

 private:
  absl::Status Pump(Process& process, const Setting& setting);
  absl::Status Feed(UniqueFd& pipe, TaskInput& input);
  absl::Status TakeOutput(UniqueFd& pipe, OutputStream* output);
  void PassOnStatus();

  const Assignment& task_;
  const std::string directory_;
  absl::string_view unsent_;
  int64_t output_bytes_ = 0;
  Reporter::Counters own_counters_;
  Reporter reporter_;
  LogWriter stderr_log_;
  LogWriter stdout_log_;
  std::array<char, 64 << 10> buffer_;
};

}  // namespace jobtracker

#endif  // WORKER_COMMAND_COMMAND_RUN_H_
