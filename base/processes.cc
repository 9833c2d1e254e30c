#include "base/processes.h"

#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <cstring>
#include <filesystem>
#include <sstream>

#include "base/status.h"

namespace jobtracker {

std::string FindOwnFile(const std::string& name, const std::string& directory) {
  std::error_code ignored;
  const std::filesystem::path home =
      std::filesystem::read_symlink("/proc/self/exe", ignored).parent_path();
  for (const auto& path :
       {home / name, home.parent_path() / directory / "jobtracker" / name}) {
    if (std::filesystem::exists(path, ignored)) return path;
  }
  return "";
}

absl::StatusOr<UniqueFd> MakeSocketPair(UniqueFd& ours) {
  std::array<int, 2> ends = {};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    return ErrnoError("cannot make a socket");
  }
  ours = UniqueFd(ends[0]);
  return UniqueFd(ends[1]);
}

std::string DescribeExit(int wait_status) {
  if (!WIFSIGNALED(wait_status)) {
    return absl::StrCat("ended with exit status ", WEXITSTATUS(wait_status));
  }
  const char* name = sigdescr_np(WTERMSIG(wait_status));
  return absl::StrCat("was killed by signal ", WTERMSIG(wait_status), " (",
                      name == nullptr ? "unnamed" : name, ")");
}

std::vector<pid_t> ThreadsOf(pid_t process) {
  std::vector<pid_t> threads;
  std::error_code ignored;
  for (std::filesystem::directory_iterator
           thread(absl::StrCat("/proc/", process, "/task"), ignored),
       end;
       thread != end; thread.increment(ignored)) {
    threads.push_back(std::stoi(thread->path().filename()));
  }
  return threads;
}

// Each thread lists its own. A search of /proc could miss those that hidepid
// hides.
std::vector<pid_t> ChildrenOf(pid_t process) {
  std::vector<pid_t> children;
  for (const pid_t thread : ThreadsOf(process)) {
    std::istringstream listed(
        ReadFile(absl::StrCat("/proc/", process, "/task/", thread, "/children"))
            .value_or(""));
    for (pid_t child = 0; listed >> child;) children.push_back(child);
  }
  return children;
}

}  // namespace jobtracker
