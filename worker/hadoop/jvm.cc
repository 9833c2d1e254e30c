#include "worker/hadoop/jvm.h"

#include <poll.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <cstdint>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/clock.h"
#include "base/processes.h"
#include "base/status.h"
#include "worker/attempt/attempt_watch.h"

namespace jobtracker {

absl::StatusOr<std::unique_ptr<Jvm>> Jvm::Start(const Settings& settings,
                                                const v1::Launch& launch) {
  ASSIGN_OR_RETURN(std::unique_ptr<Supervisor> supervisor,
                   Supervisor::Spawn(settings.owner));
  std::unique_ptr<Jvm> jvm(new Jvm(std::move(supervisor), settings.delegated));
  RETURN_IF_ERROR(jvm->enclosure_.Limit(launch));
  // A job's code is free to use the standard streams, so orders and events use
  // descriptors 3 and 4. The JVM finds its CPU and memory counters by JVM_PID.
  const ShellCommand command = {
      settings.directory,
      absl::StrCat(
          R"(exec 3<&0 4>&1 </dev/null >&2; JVM_PID=$$ exec "${JAVA_HOME:+$JAVA_HOME/bin/}java" )",
          absl::StrReplaceAll(settings.options, {{"\n", " "}, {"\r", " "}}),
          " jobtracker.hadoop.TaskMain"),
      settings.environment};
  RETURN_IF_ERROR(jvm->process_.Start(command));
  return jvm;
}

absl::StatusOr<jvm::Event> Jvm::Ask(const jvm::Order& order,
                                    const Listener& listener) {
  const std::string bytes = Frame(order);
  AttemptWatch* const watch = listener.watch;
  absl::string_view unsent = bytes;
  std::array<char, 64 << 10> buffer;
  while (true) {
    std::array<pollfd, 4> waits = {
        {{unsent.empty() ? -1 : process_.input().get(), POLLOUT},
         {process_.output().get(), POLLIN},
         {process_.errors().get(), POLLIN},
         {process_.exit_fd(), POLLIN}}};
    const int timeout = watch == nullptr ? -1 : watch->MillisUntilDue();
    if (TEMP_FAILURE_RETRY(poll(waits.data(), waits.size(), timeout)) < 0) {
      return ErrnoError("poll");
    }
    if (waits[0].revents != 0) {
      const ssize_t count =
          write(process_.input().get(), unsent.data(), unsent.size());
      if (count >= 0 || errno != EAGAIN) {
        unsent.remove_prefix(count < 0 ? unsent.size() : count);
      }
    }
    // Events are read first, so that all that was logged before an event is
    // delivered before it.
    const absl::string_view said = ReadPipe(process_.output(), buffer);
    events_.Add(said);
    const absl::string_view logged = ReadPipe(process_.errors(), buffer);
    listener.on_log(logged);

    ASSIGN_OR_RETURN(std::optional<jvm::Event> answer, TakeAnswer(listener));
    if (answer) return *std::move(answer);
    if (waits[3].revents != 0 && said.empty() && logged.empty()) {
      ASSIGN_OR_RETURN(const CommandEnd end, process_.Wait());
      return absl::UnknownError("the JVM " + DescribeExit(end.wait_status));
    }
    if (watch != nullptr) RETURN_IF_ERROR(watch->CheckIfDue());
  }
}

void Jvm::ShutDown(absl::FunctionRef<void(absl::string_view)> on_log) {
  // Hadoop's own timeout for one shutdown hook.
  const Time deadline = Now() + std::chrono::seconds(30);
  process_.input().Close();
  std::array<char, 64 << 10> buffer;
  while (Now() < deadline) {
    std::array<pollfd, 2> waits = {
        {{process_.errors().get(), POLLIN}, {process_.exit_fd(), POLLIN}}};
    poll(waits.data(), waits.size(), /*timeout=*/1000);
    const absl::string_view logged = ReadPipe(process_.errors(), buffer);
    on_log(logged);
    if (waits[1].revents != 0 && logged.empty()) return;
  }
}

absl::StatusOr<std::optional<jvm::Event>> Jvm::TakeAnswer(
    const Listener& listener) {
  for (jvm::Event event;; listener.on_progress(event.progress())) {
    const absl::StatusOr<bool> is_whole = events_.Take(event);
    if (!is_whole.ok()) {
      return absl::InternalError(
          "the JVM's answer is garbled; is its jobtracker-hadoop.jar of this "
          "release?");
    }
    if (!*is_whole) return std::nullopt;
    if (!event.has_progress()) return event;
  }
}

}  // namespace jobtracker
