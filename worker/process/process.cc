#include "worker/process/process.h"

#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/processes.h"
#include "base/status.h"
#include "worker/process/supervisor.h"

namespace jobtracker {
namespace {

// Returns the command's end of a new pipe, and leaves ours in `ours`.
absl::StatusOr<UniqueFd> MakePipe(UniqueFd& ours, bool we_write) {
  std::array<int, 2> ends = {};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) {
    return ErrnoError("cannot make a pipe");
  }
  ours = UniqueFd(ends[we_write ? 1 : 0]);
  fcntl(ours.get(), F_SETFL, O_NONBLOCK);
  return UniqueFd(ends[we_write ? 0 : 1]);
}

absl::Status Send(int socket, const ShellCommand& command,
                  const SupervisorHeader::Streams& streams) {
  std::string text;
  int64_t fields = 0;
  const auto add = [&](const auto&... parts) {
    (text.append(parts), ...).push_back('\0');
    ++fields;
  };
  add(command.output_directory);
  add(command.directory);
  add(command.command);
  for (const auto& [name, value] : command.common_variables) {
    if (!command.own_variables.contains(name)) add(name, "=", value);
  }
  for (const auto& [name, value] : command.own_variables) add(name, "=", value);
  for (size_t at = 0; at < text.size(); at = text.find('\0', at) + 1) --fields;
  if (fields != 0) {
    return Invalid("the command or its environment holds a NUL byte");
  }

  SupervisorHeader header;
  header.size = static_cast<uint32_t>(text.size());
  cmsghdr* attached = CMSG_FIRSTHDR(&header.message);
  attached->cmsg_level = SOL_SOCKET;
  attached->cmsg_type = SCM_RIGHTS;
  attached->cmsg_len = CMSG_LEN(sizeof(streams));
  std::memcpy(CMSG_DATA(attached), streams.data(), sizeof(streams));
  // In one message, so that the supervisor need not wake up twice.
  std::array<iovec, 2> parts = {header.part, {text.data(), text.size()}};
  header.message.msg_iov = parts.data();
  header.message.msg_iovlen = parts.size();
  const ssize_t sent = sendmsg(socket, &header.message, MSG_NOSIGNAL);
  if (sent < 0) return ErrnoError("cannot reach the task supervisor");
  return WriteAll(socket,
                  absl::string_view(text).substr(sent - sizeof(header.size)));
}

}  // namespace

absl::StatusOr<HelperProcess> HelperProcess::Spawn(const char* name,
                                                   const JobOwner& owner) {
  HelperProcess process;
  ASSIGN_OR_RETURN(const UniqueFd theirs, MakeSocketPair(process.socket));

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, theirs.get(), STDIN_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null",
                                   O_WRONLY, 0);
  posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
  // In its own session, it survives a signal to the worker's whole group.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);

  std::string program = name;
  std::vector<std::string> ids = owner.ToArguments();
  std::vector<char*> arguments = {program.data()};
  for (std::string& id : ids) arguments.push_back(id.data());
  arguments.push_back(nullptr);
  // The owner need not be allowed to run this program.
  const FilesAsWorker as_worker;
  const int error = posix_spawn(&process.pid, "/proc/self/exe", &actions,
                                &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  RETURN_IF_ERROR(absl::ErrnoToStatus(error, "cannot start " + program));
  return process;
}

absl::StatusOr<std::unique_ptr<Supervisor>> Supervisor::Spawn(
    const JobOwner& owner) {
  ASSIGN_OR_RETURN(HelperProcess process,
                   HelperProcess::Spawn(kSupervisorName, owner));
  return std::make_unique<Supervisor>(std::move(process));
}

absl::StatusOr<std::unique_ptr<Supervisor>> Supervisor::Fork() {
  HelperProcess process;
  ASSIGN_OR_RETURN(UniqueFd theirs, MakeSocketPair(process.socket));
  process.pid = fork();
  if (process.pid < 0) return ErrnoError("cannot start a supervisor");
  if (process.pid > 0) return std::make_unique<Supervisor>(std::move(process));
  process.socket.Close();
  dup2(theirs.get(), STDIN_FILENO);
  theirs.Close();
  std::_Exit(RunSupervisor(/*owner=*/{}));
}

Supervisor::~Supervisor() {
  shutdown(socket(), SHUT_RDWR);
  Resume();
  waitpid(pid(), nullptr, 0);
}

bool Supervisor::is_readable() const {
  pollfd probe = {socket(), POLLIN};
  return poll(&probe, 1, 0) != 0;
}

void Supervisor::Resume() const { kill(pid(), SIGCONT); }

absl::string_view ReadPipe(UniqueFd& pipe, std::span<char> buffer) {
  const ssize_t count = read(pipe.get(), buffer.data(), buffer.size());
  if (count > 0) return {buffer.data(), static_cast<size_t>(count)};
  if (count == 0 || errno != EAGAIN) pipe.Close();
  return {};
}

template <typename T>
absl::StatusOr<T> Process::ReadAnswer() {
  // The command may suspend its supervisor, even before that has sent its
  // process ID.
  constexpr int kResumeIntervalMillis = 100;
  for (pollfd wait = {supervisor_.socket(), POLLIN};
       poll(&wait, 1, kResumeIntervalMillis) == 0;) {
    supervisor_.Resume();
  }

  T answer = {};
  if (TEMP_FAILURE_RETRY(recv(supervisor_.socket(), &answer, sizeof(answer),
                              MSG_WAITALL)) != sizeof(answer)) {
    return absl::InternalError("the command's supervisor process was killed");
  }
  return answer;
}

Process::~Process() {
  if (!is_running_) return;
  Kill();
  Wait().IgnoreError();
}

absl::Status Process::Start(const ShellCommand& command) {
  ASSIGN_OR_RETURN(const UniqueFd in, MakePipe(input_, true));
  ASSIGN_OR_RETURN(const UniqueFd out, MakePipe(output_, false));
  ASSIGN_OR_RETURN(const UniqueFd err, MakePipe(errors_, false));
  RETURN_IF_ERROR(Send(supervisor_.socket(), command,
                       {in.get(), out.get(), err.get(), output_.get()}));
  ASSIGN_OR_RETURN(const pid_t answer, ReadAnswer<pid_t>());
  if (answer < 0) {
    return absl::ErrnoToStatus(-answer, "cannot start the command");
  }
  pid_ = answer;
  is_running_ = true;
  return absl::OkStatus();
}

absl::StatusOr<CommandEnd> Process::Wait() {
  is_running_ = false;
  absl::StatusOr<CommandEnd> end = ReadAnswer<CommandEnd>();
  // With no supervisor, the command's group is all that can still be found.
  // If its number leads to another session, it has been given out again.
  const pid_t session = end.ok() ? 0 : getsid(pid_);
  if (!end.ok() && (session < 0 || session == getsid(supervisor_.pid()))) {
    kill(-pid_, SIGKILL);
  }
  return end;
}

void Process::Kill() {
  const uint32_t size = 0;
  send(supervisor_.socket(), &size, sizeof(size), MSG_NOSIGNAL);
  supervisor_.Resume();
}

}  // namespace jobtracker
