// A kernel timer can signal only its own process. So a small child process
// holds a timer that kills it, and the writing end of a pipe. The reading end
// is set up so that the kernel kills the guarded group when the pipe closes.

#include "worker/commit/lease.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <ctime>

#include "absl/time/time.h"
#include "base/clock.h"
#include "base/status.h"

namespace jobtracker {
namespace {

// This clock also runs while the machine is suspended.
constexpr clockid_t kLeaseClock = CLOCK_BOOTTIME;

// The child's main function. It reads deadlines, and acknowledges each once its
// timer is set.
[[noreturn]] void RunTimer(int deadlines, int trigger) {
  dup2(deadlines, STDIN_FILENO);
  dup2(trigger, STDOUT_FILENO);
  closefrom(STDERR_FILENO);
  sigset_t signals;
  sigfillset(&signals);
  sigprocmask(SIG_SETMASK, &signals, nullptr);

  sigevent expiry = {};
  expiry.sigev_notify = SIGEV_SIGNAL;
  expiry.sigev_signo = SIGKILL;
  timer_t timer = {};
  if (timer_create(kLeaseClock, &expiry, &timer) != 0) _exit(1);
  itimerspec setting = {};
  while (read(STDIN_FILENO, &setting.it_value, sizeof(setting.it_value)) > 0 &&
         timer_settime(timer, TIMER_ABSTIME, &setting, nullptr) == 0) {
    send(STDIN_FILENO, "", 1, MSG_DONTWAIT);
  }
  _exit(1);
}

}  // namespace

void Lease::Renew(Time sent) {
  const MutexLock lock(mutex_);
  renewed_ = std::max(renewed_, sent);
  for (const Watchdog* watchdog : watchdogs_) watchdog->Postpone(renewed_);
}

absl::StatusOr<std::unique_ptr<Lease::Watchdog>> Lease::Guard(pid_t group,
                                                              Duration length) {
  std::unique_ptr<Watchdog> watchdog(new Watchdog(*this, length));
  RETURN_IF_ERROR(watchdog->Start(group));
  {
    const MutexLock lock(mutex_);
    watchdogs_.insert(watchdog.get());
    watchdog->Postpone(renewed_);
  }
  char answer = 0;
  if (TEMP_FAILURE_RETRY(read(watchdog->deadlines_.get(), &answer, 1)) != 1) {
    return absl::UnavailableError("the worker has lost touch with the tracker");
  }
  return watchdog;
}

Lease::Watchdog::~Watchdog() {
  {
    const MutexLock lock(lease_.mutex_);
    lease_.watchdogs_.erase(this);
  }
  if (timer_process_ <= 0) return;
  fcntl(trigger_.get(), F_SETOWN, 0);
  kill(timer_process_, SIGKILL);
  waitpid(timer_process_, nullptr, 0);
}

bool Lease::Watchdog::has_fired() const {
  pollfd probe = {trigger_.get(), POLLIN};
  return poll(&probe, 1, 0) > 0;
}

absl::Status Lease::Watchdog::Start(pid_t group) {
  std::array<int, 2> ends = {};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    return ErrnoError("cannot make a socket");
  }
  deadlines_ = UniqueFd(ends[0]);
  const UniqueFd their_deadlines(ends[1]);
  if (pipe2(ends.data(), O_CLOEXEC) != 0) {
    return ErrnoError("cannot make a pipe");
  }
  trigger_ = UniqueFd(ends[0]);
  const UniqueFd their_trigger(ends[1]);

  timer_process_ = fork();
  if (timer_process_ == 0) RunTimer(their_deadlines.get(), their_trigger.get());
  if (timer_process_ < 0 || fcntl(trigger_.get(), F_SETOWN, -group) != 0 ||
      fcntl(trigger_.get(), F_SETSIG, SIGKILL) != 0 ||
      fcntl(trigger_.get(), F_SETFL, O_ASYNC) != 0) {
    return ErrnoError("cannot start a watchdog");
  }
  return absl::OkStatus();
}

void Lease::Watchdog::Postpone(Time renewed) const {
  // With the clocks read in this order, a pause makes the deadline earlier.
  timespec now = {};
  clock_gettime(kLeaseClock, &now);
  const Duration left = std::max(renewed + length_ - Now(), Duration::zero());
  const timespec deadline = absl::ToTimespec(absl::DurationFromTimespec(now) +
                                             absl::FromChrono(left));
  send(deadlines_.get(), &deadline, sizeof(deadline),
       MSG_DONTWAIT | MSG_NOSIGNAL);
}

}  // namespace jobtracker
