#ifndef WORKER_PROCESS_PROCESS_H_
#define WORKER_PROCESS_PROCESS_H_

#include <sys/types.h>

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/files.h"
#include "base/mutex.h"

namespace jobtracker {

// The worker's handle on a supervisor process (see supervisor.h). Destroying it
// ends the supervisor and its command.
class Supervisor {
 public:
  static absl::StatusOr<std::unique_ptr<Supervisor>> Start();
  Supervisor(pid_t pid, UniqueFd socket)
      : pid_(pid), socket_(std::move(socket)) {}
  ~Supervisor();

  int socket() const { return socket_.get(); }
  // Sends SIGCONT, in case its command has suspended it with SIGSTOP.
  void Resume() const;

 private:
  const pid_t pid_;
  UniqueFd socket_;
};

// Idle supervisors, kept for reuse: starting one costs far more than
// starting a command. Thread-safe.
class SupervisorPool {
 public:
  absl::StatusOr<std::unique_ptr<Supervisor>> Take();
  // Starts one in the background, so that the first task need not wait for it.
  // If that fails, Take will say why.
  void StartOne();
  void Return(std::unique_ptr<Supervisor> supervisor);

 private:
  Mutex mutex_;
  std::vector<std::unique_ptr<Supervisor>> idle_ ABSL_GUARDED_BY(mutex_);
};

struct ShellCommand {
  std::string directory;
  std::string command;
  std::vector<std::string> environment;  // NAME=VALUE
  // Files here are output too. May be empty.
  std::string output_directory;
};

// Such as "ended with exit status 3".
std::string DescribeExit(int wait_status);

// Reads what is available from a non-blocking pipe into `buffer`. Closes the
// pipe at end of file.
absl::string_view ReadPipe(UniqueFd& pipe, std::span<char> buffer);

// A shell command and all that it starts. None of that outlives this object.
class Process {
 public:
  explicit Process(SupervisorPool& pool) : pool_(pool) {}
  ~Process();

  absl::Status Start(const ShellCommand& command);

  // It is also the ID of its process group.
  pid_t pid() const { return pid_; }

  // Our ends of its standard streams, which do not block.
  UniqueFd& input() { return input_; }
  UniqueFd& output() { return output_; }
  UniqueFd& errors() { return errors_; }

  // Becomes readable once all of its processes are gone.
  int exit_fd() const { return supervisor_->socket(); }
  // Blocks until then, and returns the command's wait status.
  absl::StatusOr<int> Wait();
  // After Wait: whether a process that the command left running was killed
  // while it held the standard output, or a file in the output directory.
  bool was_output_cut() const { return was_output_cut_; }

  // May be called from any thread, between Start and the destructor.
  void Kill();

 private:
  absl::StatusOr<int> ReadAnswer();

  SupervisorPool& pool_;
  std::unique_ptr<Supervisor> supervisor_;
  pid_t pid_ = 0;
  bool finished_ = false;
  bool was_output_cut_ = false;
  UniqueFd input_;
  UniqueFd output_;
  UniqueFd errors_;
};

}  // namespace jobtracker

#endif  // WORKER_PROCESS_PROCESS_H_
