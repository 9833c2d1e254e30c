#include "worker/process/supervisor.h"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/time/time.h"
#include "base/clock.h"
#include "base/files.h"
#include "base/processes.h"
#include "worker/process/job_owner.h"
#include "worker/process/task_user.h"

namespace jobtracker {
namespace {

constexpr int kSocket = STDIN_FILENO;
// The index, in Request::streams, of the reading end of the command's output.
constexpr size_t kOutputReader = 3;

struct Request {
  // The first of the fields. Empty if the command has none.
  const char* output_directory() const { return text.c_str(); }

  // Fields that each end in NUL. Empty means kill.
  std::string text;
  std::array<UniqueFd, 4> streams;
};

// Nothing means that the parent is gone.
std::optional<Request> Receive() {
  SupervisorHeader header;
  if (recvmsg(kSocket, &header.message, MSG_WAITALL | MSG_CMSG_CLOEXEC) !=
      sizeof(header.size)) {
    return std::nullopt;
  }
  Request request = {std::string(header.size, '\0')};
  if (header.size == 0) return request;
  const cmsghdr* attached = CMSG_FIRSTHDR(&header.message);
  if (attached == nullptr || recv(kSocket, request.text.data(), header.size,
                                  MSG_WAITALL) != header.size) {
    return std::nullopt;
  }
  SupervisorHeader::Streams streams;
  std::memcpy(streams.data(), CMSG_DATA(attached), sizeof(streams));
  for (size_t i = 0; i < streams.size(); ++i) {
    request.streams[i] = UniqueFd(streams[i]);
  }
  return request;
}

template <typename T>
void Answer(const T& value) {
  send(kSocket, &value, sizeof(value), MSG_NOSIGNAL);
}

// The peak of the largest process that has been reaped for this command.
int64_t largest_resident = 0;

// As waitpid.
pid_t Reap(pid_t pid, int* status, int options) {
  rusage usage = {};
  const pid_t reaped = wait4(pid, status, options, &usage);
  largest_resident = std::max<int64_t>(largest_resident, usage.ru_maxrss << 10);
  return reaped;
}

// The words of a command that is no more than a path and plain arguments, for
// which a shell would do nothing but cost a millisecond. Otherwise none.
std::vector<std::string> PlainWords(absl::string_view command) {
  const auto is_plain = [](char c) {
    return absl::ascii_isalnum(c) || absl::StrContains(" _./:,+-", c);
  };
  std::vector<std::string> words =
      absl::StrSplit(command, ' ', absl::SkipEmpty());
  if (words.empty() || !absl::StrContains(words[0], '/') ||
      !std::ranges::all_of(command, is_plain)) {
    words.clear();
  }
  return words;
}

// The CPUs that the supervisor could use at its start. Its worker may keep it
// to one of them later.
cpu_set_t first_cpus;

// Returns only if it fails. The command gets a group of its own, and neither
// our signal settings nor our home CPU.
void BecomeCommand(const Request& request, char* const* fields,
                   char* const* plain_words) {
  if (cpu_set_t cpus;
      sched_getaffinity(0, sizeof(cpus), &cpus) == 0 && CPU_COUNT(&cpus) == 1) {
    sched_setaffinity(0, sizeof(first_cpus), &first_cpus);
  }
  for (int i = 0; i < 3; ++i) {
    if (dup2(request.streams[i].get(), i) < 0) return;
  }
  sigset_t none;
  sigemptyset(&none);
  if (chdir(fields[0]) != 0 || setpgid(0, 0) != 0 ||
      sigprocmask(SIG_SETMASK, &none, nullptr) != 0) {
    return;
  }
  // If starting it directly fails, the shell tries, and reports any error in
  // its usual way.
  if (plain_words[0] != nullptr)
    execve(plain_words[0], plain_words, &fields[2]);
  execle("/bin/sh", "sh", "-c", fields[1], nullptr, &fields[2]);
}

// Returns the process ID, or a negative errno.
pid_t Spawn(Request& request) {
  std::vector<char*> fields;
  for (size_t at = request.text.find('\0') + 1; at < request.text.size();
       at = request.text.find('\0', at) + 1) {
    fields.push_back(&request.text[at]);
  }
  fields.push_back(nullptr);
  std::vector<std::string> words = PlainWords(fields[1]);
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(),
                         [](std::string& word) { return word.data(); });

  // posix_spawn does the same, but makes over a hundred more system calls to
  // guard against threads and signal handlers. A supervisor has neither.
  volatile int error = 0;
  // NOLINTBEGIN(*vfork,*Vfork)
  const pid_t pid = vfork();
  if (pid == 0) {
    BecomeCommand(request, fields.data(), arguments.data());
    error = errno;
    _exit(1);
  }
  // NOLINTEND(*vfork,*Vfork)
  if (pid < 0) return -errno;
  if (error == 0) return pid;
  waitpid(pid, nullptr, 0);
  return -error;
}

void KillChildren() {
  for (const pid_t child : ChildrenOf(getpid())) kill(child, SIGKILL);
}

// Waits until a child may have exited. False means that the time is up or that
// the parent has sent a kill or closed its socket. RunSupervisor reads that
// afterwards.
bool AwaitChild(int child_signals, int timeout_millis) {
  std::array<pollfd, 2> waits = {{{child_signals, POLLIN}, {kSocket, POLLIN}}};
  if (poll(waits.data(), waits.size(), timeout_millis) == 0 ||
      waits[1].revents != 0) {
    return false;
  }
  signalfd_siginfo signal;
  [[maybe_unused]] const ssize_t taken =
      read(child_signals, &signal, sizeof(signal));
  return true;
}

// Waits for the command to exit, and returns its wait status.
int Supervise(pid_t command, int child_signals) {
  int status = 0;
  while (AwaitChild(child_signals, -1)) {
    for (pid_t pid = 0; (pid = Reap(-1, &status, WNOHANG)) > 0;) {
      if (pid == command) return status;
    }
  }
  kill(command, SIGKILL);
  Reap(command, &status, 0);
  return status;
}

// A shell does not wait for the likes of `> >(gzip)`, which may still be
// writing. Returns whether all such processes have ended within 3 seconds.
bool AwaitDescendants(int child_signals) {
  const Time deadline = Now() + std::chrono::seconds(3);
  while (true) {
    const pid_t reaped = Reap(-1, nullptr, WNOHANG);
    if (reaped < 0) return true;
    const auto left = static_cast<int>((deadline - Now()).count());
    if (left <= 0 || (reaped == 0 && !AwaitChild(child_signals, left))) {
      return false;
    }
  }
}

// Whether some process can still write to the command's standard output.
bool HasWriter(const Request& request) {
  pollfd probe = {request.streams[kOutputReader].get(), 0};
  return poll(&probe, 1, 0) == 0;  // It reports a hang-up if there is none.
}

// Whether a process other than the parent has a file open for writing in the
// command's output directory.
bool HasOpenSideFile(const Request& request) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  const std::string directory =
      fs::canonical(request.output_directory(), ignored);
  if (directory.empty()) return false;
  const std::string parent = absl::StrCat(getppid());
  for (fs::directory_iterator process("/proc", ignored), end; process != end;
       process.increment(ignored)) {
    if (process->path().filename() == parent) continue;
    for (fs::directory_iterator fd(process->path() / "fd", ignored); fd != end;
         fd.increment(ignored)) {
      // The link's own mode says how the file was opened.
      if (fs::read_symlink(*fd, ignored)
              .native()
              .starts_with(directory + "/") &&
          (fs::symlink_status(*fd, ignored).permissions() &
           fs::perms::owner_write) != fs::perms::none) {
        return true;
      }
    }
  }
  return false;
}

// If the host runs out of memory, the kernel should kill tasks, and not their
// worker. Descendants inherit this.
void ComeFirstForOomKiller() {
  const FilesAsRealUser as_owner;
  if (const auto score = OpenFile("/proc/self/oom_score_adj", O_WRONLY);
      score.ok()) {
    WriteAll(score->get(), "1000").IgnoreError();
  }
}

}  // namespace

bool BecomeHelperProcess(const char* name, std::span<char* const> owner) {
  ComeFirstForOomKiller();
  if (!BecomeOwner(owner) || !GiveUpRoot()) return false;
  prctl(PR_SET_NAME, name);
  // A supervisor that is forked has them from its parent. Its worker may have
  // given it a home by the time that it gets here.
  if (CPU_COUNT(&first_cpus) == 0) {
    sched_getaffinity(0, sizeof(first_cpus), &first_cpus);
  }
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  // Its parent alone decides when it ends. Signals are blocked instead of
  // ignored, because commands would inherit that.
  sigset_t signals;
  sigfillset(&signals);
  sigprocmask(SIG_SETMASK, &signals, nullptr);
  for (int signal = 1; signal < SIGRTMIN; ++signal) {
    std::signal(signal, SIG_DFL);
  }
  return true;
}

// Each child that dies leaves its own children to us, until there are none.
void KillDescendants() {
  while (true) {
    const pid_t reaped = Reap(-1, nullptr, WNOHANG);
    if (reaped < 0) return;
    if (reaped > 0) continue;
    KillChildren();
    Reap(-1, nullptr, 0);
  }
}

std::chrono::microseconds TotalCpuTime() {
  absl::Duration total;
  for (const auto who : {RUSAGE_SELF, RUSAGE_CHILDREN}) {
    rusage usage = {};
    getrusage(who, &usage);
    total += absl::DurationFromTimeval(usage.ru_utime) +
             absl::DurationFromTimeval(usage.ru_stime);
  }
  return absl::ToChronoMicroseconds(total);
}

int RunSupervisor(std::span<char* const> owner) {
  if (!BecomeHelperProcess(kSupervisorName, owner)) return 1;
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGCHLD);
  const UniqueFd child_signals(
      signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK));
  if (!child_signals.is_open()) return 1;

  while (std::optional<Request> request = Receive()) {
    if (request->text.empty()) continue;
    const pid_t command = Spawn(*request);
    request->streams[STDIN_FILENO].Close();
    request->streams[STDOUT_FILENO].Close();
    Answer(command);
    if (command < 0) continue;
    const int status = Supervise(command, child_signals.get());
    const auto is_writing = [&request] {
      return Reap(-1, nullptr, WNOHANG) >= 0 &&  // Something is left.
             (HasWriter(*request) || HasOpenSideFile(*request));
    };
    // A job can be set to accept any exit status, so output that is still being
    // written matters after a failure too.
    const bool waits_for_descendants =
        status == 0 || (WIFEXITED(status) && is_writing());
    bool cuts_output = false;
    if (waits_for_descendants && !AwaitDescendants(child_signals.get())) {
      cuts_output = is_writing();
      WriteAll(request->streams[STDERR_FILENO].get(),
               "[jobtracker: killed what the command left running; if that had "
               "work to do, make the command `wait` for it]\n")
          .IgnoreError();
    }
    kill(-command, SIGKILL);
    KillDescendants();
    Answer(CommandEnd{status, cuts_output ? 1 : 0, TotalCpuTime().count(),
                      std::exchange(largest_resident, 0)});
  }
  return 0;
}

}  // namespace jobtracker
