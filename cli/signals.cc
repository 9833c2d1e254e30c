#include "cli/signals.h"

#include <sys/resource.h>

#include <csignal>
#include <utility>

#include "absl/synchronization/mutex.h"

namespace jobtracker::cli {
namespace {

sigset_t StopSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  // Under nohup SIGHUP is ignored, and blocking it would make sigwait receive
  // it.
  struct sigaction hang_up = {};
  sigaction(SIGHUP, nullptr, &hang_up);
  if (hang_up.sa_handler != SIG_IGN) sigaddset(&signals, SIGHUP);
  return signals;
}

}  // namespace

void PrepareToServe() {
  // Debian's Abseil has this on, and gRPC then pays for it at every lock.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);

  const sigset_t signals = StopSignals();
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  rlimit files = {};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
}

int AwaitStopSignal() {
  const sigset_t signals = StopSignals();
  int signal = 0;
  sigwait(&signals, &signal);
  return signal;
}

StopSignalHandler::StopSignalHandler(std::function<void(int signal)> handle)
    : thread_([this, handle = std::move(handle)] {
        for (int signal = AwaitStopSignal(); !ended_;
             signal = AwaitStopSignal()) {
          handle(signal);
        }
      }) {}

StopSignalHandler::~StopSignalHandler() {
  ended_ = true;
  pthread_kill(thread_.native_handle(), SIGINT);
  thread_.join();
}

}  // namespace jobtracker::cli
