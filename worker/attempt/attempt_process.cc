#include "worker/attempt/attempt_process.h"

#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <vector>

#include "absl/memory/memory.h"
#include "base/clock.h"
#include "base/processes.h"
#include "base/status.h"
#include "worker/attempt/home_cpus.h"
#include "worker/command/attempt_main.h"
#include "worker/process/status_messages.h"

namespace jobtracker {
namespace {

Duration FromMicros(int64_t micros) {
  return std::chrono::round<Duration>(std::chrono::microseconds(micros));
}

}  // namespace

absl::StatusOr<std::unique_ptr<AttemptProcess>> AttemptProcess::Start(
    DelegatedCgroup* delegated, const JobOwner& owner) {
  ASSIGN_OR_RETURN(HelperProcess process,
                   HelperProcess::Spawn(kAttemptProcessName, owner));
  return absl::WrapUnique(
      new AttemptProcess(std::move(process), delegated, owner));
}

AttemptProcess::~AttemptProcess() {
  constexpr int kResumeIntervalMillis = 100;
  if (enclosure_ && enclosure_->cgroup() != nullptr)
    enclosure_->cgroup()->KillAll();
  // The supervisor has the socket too, and exits when nothing else is left.
  pollfd hang_up = {process_.socket.get(), POLLRDHUP};
  do {
    Kill();
  } while (poll(&hang_up, 1, kResumeIntervalMillis) <= 0);
  waitpid(process_.pid, nullptr, 0);
  // A worker that is its container's first process has inherited it.
  if (supervisor_ > 0 && getpid() == 1) waitpid(supervisor_, nullptr, 0);
}

absl::Status AttemptProcess::Prepare(const v1::Launch& launch) {
  while (!enclosure_) {
    ASSIGN_OR_RETURN(const std::optional<Event> event, Receive(-1));
    if (!event) continue;
    if (event->has_result()) return FromMessage(event->result().status());
    supervisor_ = event->ready().supervisor_pid();
    total_cpu_ = FromMicros(event->ready().total_cpu_us());
    enclosure_.emplace(delegated_, process_.pid, supervisor_);
  }
  // Moving a process takes milliseconds, so it is done only where it matters.
  if (launch.resources().memory_bytes() > 0)
    RETURN_IF_ERROR(enclosure_->Renew());
  return enclosure_->Limit(launch);
}

absl::Status AttemptProcess::Send(
    const google::protobuf::MessageLite& message) {
  if (WriteAll(process_.socket.get(), Frame(message)).ok())
    return absl::OkStatus();
  return DescribeEnd();
}

absl::StatusOr<std::optional<AttemptProcess::Event>> AttemptProcess::Receive(
    int timeout_millis) {
  Event event;
  ASSIGN_OR_RETURN(bool is_whole, events_.Take(event));
  if (pollfd wait = {process_.socket.get(), POLLIN};
      !is_whole && poll(&wait, 1, timeout_millis) > 0) {
    std::array<char, 128 << 10> buffer;
    const size_t size =
        ReadSome(wait.fd, buffer.data(), buffer.size()).value_or(0);
    if (size == 0) return DescribeEnd();
    events_.Add({buffer.data(), size});
    ASSIGN_OR_RETURN(is_whole, events_.Take(event));
  }
  if (!is_whole) return std::nullopt;
  if (event.has_result())
    total_cpu_ = FromMicros(event.result().total_cpu_us());
  return event;
}

bool AttemptProcess::has_died() const {
  siginfo_t end = {};
  waitid(P_PID, process_.pid, &end, WEXITED | WNOHANG | WNOWAIT);
  return end.si_pid != 0;
}

void AttemptProcess::Kill() const {
  kill(process_.pid, SIGKILL);
  // The command may have suspended it.
  if (supervisor_ > 0) kill(supervisor_, SIGCONT);
}

void AttemptProcess::MoveHome(std::optional<int> cpu) {
  if (std::exchange(home_cpu_, cpu) == cpu) return;
  if (!cpu) {
    ReleaseFromCpu(process_.pid);  // The supervisor is its child.
    return;
  }
  KeepToCpu(process_.pid, *cpu);
  KeepToCpu(supervisor_, *cpu);
}

absl::Status AttemptProcess::DescribeEnd() const {
  Kill();
  siginfo_t end = {};
  waitid(P_PID, process_.pid, &end, WEXITED | WNOWAIT);
  return absl::UnknownError("its process " +
                            DescribeExit(end.si_code == CLD_EXITED
                                             ? W_EXITCODE(end.si_status, 0)
                                             : W_EXITCODE(0, end.si_status)));
}

absl::StatusOr<std::unique_ptr<AttemptProcess>> AttemptProcessPool::Take(
    const std::string& job, const JobOwner& owner) {
  while (std::unique_ptr<AttemptProcess> idle = TakeIdle(job, owner)) {
    // Ending it means that there are never more than the most attempts that
    // have run at once.
    if (idle->owner() != owner) break;
    if (!idle->has_died()) return idle;
  }
  return AttemptProcess::Start(delegated_, owner);
}

void AttemptProcessPool::StartOne() {
  if (auto started = AttemptProcess::Start(delegated_, {}); started.ok()) {
    Return(*std::move(started));
  }
}

void AttemptProcessPool::Return(std::unique_ptr<AttemptProcess> process) {
  const MutexLock lock(mutex_);
  idle_.push_back({std::move(process), Now()});
}

void AttemptProcessPool::Trim(Time now) {
  constexpr Duration kLongestProcessIdle = std::chrono::minutes(1);
  // Declared before the lock, so that they end after its release.
  std::vector<Idle> ended;
  const MutexLock lock(mutex_);
  while (!idle_.empty() && idle_.front().since + kLongestProcessIdle < now &&
         (idle_.size() > 1 || idle_.front().process->has_had_secrets())) {
    ended.push_back(std::move(idle_.front()));
    idle_.pop_front();
  }
}

std::unique_ptr<AttemptProcess> AttemptProcessPool::TakeIdle(
    const std::string& job, const JobOwner& owner) {
  const MutexLock lock(mutex_);
  if (idle_.empty()) return nullptr;
  const auto chosen = std::max_element(
      idle_.rbegin(), idle_.rend(), [&](const Idle& a, const Idle& b) {
        const auto fit = [&](const Idle& idle) {
          return std::pair(idle.process->owner() == owner,
                           idle.process->job() == job);
        };
        return fit(a) < fit(b);
      });
  std::unique_ptr<AttemptProcess> taken = std::move(chosen->process);
  idle_.erase(std::next(chosen).base());
  return taken;
}

}  // namespace jobtracker
