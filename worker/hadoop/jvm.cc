#include "worker/hadoop/jvm.h"

#include <poll.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <cstdint>
#include <sstream>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/clock.h"
#include "base/status.h"
#include "google/protobuf/io/coded_stream.h"
#include "google/protobuf/util/delimited_message_util.h"

namespace jobtracker {

absl::Status Jvm::Start(const std::string& directory,
                        const std::string& options,
                        const Environment& environment) {
  // A job's code is free to use the standard streams, so orders and events use
  // descriptors 3 and 4. The JVM finds its CPU and memory counters by JVM_PID.
  ShellCommand command = {
      directory,
      absl::StrCat(
          R"(exec 3<&0 4>&1 </dev/null >&2; JVM_PID=$$ exec "${JAVA_HOME:+$JAVA_HOME/bin/}java" )",
          absl::StrReplaceAll(options, {{"\n", " "}, {"\r", " "}}),
          " jobtracker.hadoop.TaskMain")};
  for (const auto& [name, value] : environment) {
    command.environment.push_back(absl::StrCat(name, "=", value));
  }
  return process_.Start(command);
}

absl::StatusOr<jvm::Event> Jvm::Ask(const jvm::Order& order,
                                    const Listener& listener) {
  std::ostringstream framed;
  google::protobuf::util::SerializeDelimitedToOstream(order, &framed);
  const std::string bytes = std::move(framed).str();
  absl::string_view unsent = bytes;
  std::array<char, 64 << 10> buffer;
  while (true) {
    std::array<pollfd, 4> waits = {
        {{unsent.empty() ? -1 : process_.input().get(), POLLOUT},
         {process_.output().get(), POLLIN},
         {process_.errors().get(), POLLIN},
         {process_.exit_fd(), POLLIN}}};
    if (TEMP_FAILURE_RETRY(poll(waits.data(), waits.size(), -1)) < 0) {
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
    received_.append(said.data(), said.size());
    const absl::string_view logged = ReadPipe(process_.errors(), buffer);
    listener.on_log(logged);

    while (true) {
      ASSIGN_OR_RETURN(std::optional<jvm::Event> event, TakeEvent());
      if (!event) break;
      if (!event->has_progress()) return *std::move(event);
      listener.on_progress(event->progress());
    }
    if (waits[3].revents != 0 && said.empty() && logged.empty()) {
      ASSIGN_OR_RETURN(const int wait_status, process_.Wait());
      return absl::UnknownError("the JVM " + DescribeExit(wait_status));
    }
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

bool Jvm::has_exited() const {
  pollfd probe = {process_.exit_fd(), POLLIN};
  return poll(&probe, 1, 0) != 0;
}

absl::StatusOr<std::optional<jvm::Event>> Jvm::TakeEvent() {
  constexpr uint32_t kMaxEventBytes = 16 << 20;
  google::protobuf::io::CodedInputStream in(
      reinterpret_cast<const uint8_t*>(received_.data()),
      static_cast<int>(received_.size()));
  uint32_t size = 0;
  const bool is_whole =
      in.ReadVarint32(&size) && received_.size() - in.CurrentPosition() >= size;
  if (!is_whole && received_.size() <= kMaxEventBytes) return std::nullopt;
  jvm::Event event;
  if (!is_whole || !event.ParseFromArray(&received_[in.CurrentPosition()],
                                         static_cast<int>(size))) {
    return absl::InternalError(
        "the JVM's answer is garbled; is its jobtracker-hadoop.jar of this "
        "release?");
  }
  received_.erase(0, in.CurrentPosition() + size);
  return event;
}

}  // namespace jobtracker
