#ifndef WORKER_PROCESS_PROCESS_H_
#define WORKER_PROCESS_PROCESS_H_

#include <sys/types.h>

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/files.h"
#include "worker/process/environment.h"
#include "worker/process/job_owner.h"
#include "worker/process/supervisor.h"

namespace jobtracker {

// A process that runs this same program, and a socket to its standard input.
struct HelperProcess {
  // `name` is its argv[0], which says what it is to do.
  static absl::StatusOr<HelperProcess> Spawn(const char* name,
                                             const JobOwner& owner);

  pid_t pid = 0;
  UniqueFd socket;
};

// A handle on a supervisor process (see supervisor.h). Destroying it ends the
// supervisor and its command.
class Supervisor {
 public:
  static absl::StatusOr<std::unique_ptr<Supervisor>> Spawn(
      const JobOwner& owner);
  // This is far quicker, but only for a process that has one thread. The
  // supervisor keeps its open files, and passes none on.
  static absl::StatusOr<std::unique_ptr<Supervisor>> Fork();
  explicit Supervisor(HelperProcess process) : process_(std::move(process)) {}
  ~Supervisor();

  pid_t pid() const { return process_.pid; }
  int socket() const { return process_.socket.get(); }
  // Whether it has sent something or died. An idle one sends nothing.
  bool is_readable() const;
  // Sends SIGCONT, in case its command has suspended it with SIGSTOP.
  void Resume() const;

 private:
  const HelperProcess process_;
};

struct ShellCommand {
  std::string directory;
  std::string command;
  // It gets the variables of both. The second overrides the first.
  const Environment& common_variables;
  Environment own_variables;
  // Files here are output too. May be empty.
  std::string output_directory;
};

// Reads what is available from a non-blocking pipe into `buffer`. Closes the
// pipe at end of file.
absl::string_view ReadPipe(UniqueFd& pipe, std::span<char> buffer);

// A shell command and all that it starts. None of that outlives this object.
class Process {
 public:
  // The supervisor must be idle, and outlive this.
  explicit Process(Supervisor& supervisor) : supervisor_(supervisor) {}
  ~Process();

  absl::Status Start(const ShellCommand& command);

  // It is also the ID of its process group.
  pid_t pid() const { return pid_; }

  // Our ends of its standard streams, which do not block.
  UniqueFd& input() { return input_; }
  UniqueFd& output() { return output_; }
  UniqueFd& errors() { return errors_; }

  // Becomes readable once all of its processes are gone.
  int exit_fd() const { return supervisor_.socket(); }
  // Blocks until then.
  absl::StatusOr<CommandEnd> Wait();

  // May be called from any thread, between Start and the destructor.
  void Kill();

 private:
  template <typename T>
  absl::StatusOr<T> ReadAnswer();

  Supervisor& supervisor_;
  pid_t pid_ = 0;
  bool is_running_ = false;
  UniqueFd input_;
  UniqueFd output_;
  UniqueFd errors_;
};

}  // namespace jobtracker

#endif  // WORKER_PROCESS_PROCESS_H_
