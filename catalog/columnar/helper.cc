#include "catalog/columnar/helper.h"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "base/processes.h"
#include "base/status.h"
#include "base/text.h"
#include "proto/transport/message_socket.h"

namespace jobtracker {
namespace {

constexpr const char* kHelperName = "jobtracker-columnar";

absl::StatusOr<std::string> FindHelper() {
  const std::string path = FindOwnFile(kHelperName, "libexec");
  if (!path.empty()) return path;
  return absl::FailedPreconditionError(absl::StrCat(
      "Parquet and ORC need the program ", kHelperName,
      ", which is neither beside jobtracker nor in ../libexec/jobtracker; "
      "install the package, or run ./dev build"));
}

}  // namespace

absl::Status CheckHasColumnarHelper() { return FindHelper().status(); }

absl::StatusOr<std::unique_ptr<ColumnarHelper>> ColumnarHelper::Start() {
  ASSIGN_OR_RETURN(std::string program, FindHelper());
  UniqueFd ours;
  ASSIGN_OR_RETURN(const UniqueFd theirs, MakeSocketPair(ours));
  UniqueFd log(memfd_create(kHelperName, MFD_CLOEXEC));
  if (!log.is_open()) return ErrnoError("cannot make the helper's log");

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, theirs.get(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, log.get(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, log.get(), STDERR_FILENO);
  posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
  std::string version = JOBTRACKER_VERSION;
  const std::array<char*, 3> arguments = {program.data(), version.data()};
  pid_t pid = 0;
  const int error = posix_spawn(&pid, program.c_str(), &actions, nullptr,
                                arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  RETURN_IF_ERROR(absl::ErrnoToStatus(error, "cannot start " + program));
  return std::make_unique<ColumnarHelper>(pid, std::move(ours), std::move(log));
}

ColumnarHelper::ColumnarHelper(pid_t pid, UniqueFd socket, UniqueFd log)
    : pid_(pid),
      socket_(std::make_unique<MessageSocket>(std::move(socket))),
      log_(std::move(log)) {}

ColumnarHelper::~ColumnarHelper() { ExplainExit().IgnoreError(); }

absl::Status ColumnarHelper::Send(const columnar::Request& request) {
  return socket_->Send(request) ? absl::OkStatus() : ExplainExit();
}

absl::Status ColumnarHelper::Receive(columnar::Reply& reply) {
  if (!socket_->Receive(reply)) return ExplainExit();
  return reply.done().empty() ? absl::OkStatus()
                              : Invalid(ToValidUtf8(reply.done()));
}

// Ends the process first, if it is still there.
absl::Status ColumnarHelper::ExplainExit() {
  if (pid_ == 0) return absl::InternalError("the helper has ended");
  int wait_status = 0;
  kill(pid_, SIGKILL);
  TEMP_FAILURE_RETRY(waitpid(pid_, &wait_status, 0));
  pid_ = 0;
  std::string log(1000, '\0');
  log.resize(
      std::max<ssize_t>(pread(log_.get(), log.data(), log.size(), 0), 0));
  return absl::InternalError(absl::StrCat(
      kHelperName, " ", DescribeExit(wait_status), log.empty() ? "" : ": ",
      ToValidUtf8(absl::StripAsciiWhitespace(log))));
}

}  // namespace jobtracker
