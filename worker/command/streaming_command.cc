#include "worker/command/streaming_command.h"

#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/limits.h"
#include "base/processes.h"
#include "base/status.h"
#include "splitmeta/hadoop_keys.h"
#include "worker/command/streaming_environment.h"

namespace jobtracker {
namespace {

bool NonZeroExitFails(const v1::JobSpec& spec) {
  const auto found =
      spec.properties().find(std::string(keys::kNonZeroExitFails));
  return found == spec.properties().end() ||
         !absl::EqualsIgnoreCase(absl::StripAsciiWhitespace(found->second),
                                 "false");
}

absl::Status CheckExit(int wait_status, const v1::JobSpec& spec) {
  constexpr int kNotFound = 127;
  const int code = WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : -1;
  if (code == 0 || (code > 0 && !NonZeroExitFails(spec))) {
    return absl::OkStatus();
  }
  return absl::UnknownError(absl::StrCat(
      "the command ", DescribeExit(wait_status),
      code == kNotFound
          ? " (not found: a script of your own needs --file, and LF line ends)"
          : ""));
}

}  // namespace

absl::Status StreamingCommand::Run(const Options& options) {
  output_bytes_ = 0;
  // An input that cannot be opened should fail before the command starts.
  if (options.input != nullptr) {
    ASSIGN_OR_RETURN(unsent_, options.input->Next());
  }

  Process process(task_.supervisor);
  RETURN_IF_ERROR(process.Start(
      {task_.order.directory(), options.command, task_.job.variables(),
       TaskVariables(task_, options.split, options.output_directory),
       options.output_directory}));
  const absl::Status pumped = Pump(process, options);
  if (!pumped.ok()) process.Kill();
  ASSIGN_OR_RETURN(const CommandEnd end, process.Wait());
  supervised_cpu_us_ = end.total_cpu_us;
  largest_resident_ = std::max(largest_resident_, end.largest_resident);
  RETURN_IF_ERROR(pumped);
  RETURN_IF_ERROR(CheckExit(end.wait_status, task_.spec()));
  if (end.was_output_cut != 0) {
    return absl::DataLossError(
        "its output may be cut off: the command left a process running that "
        "could still write to it, and that was killed; make the command `wait` "
        "for it or, if it is meant to be killed, start it with >/dev/null");
  }
  if (options.output == nullptr) return absl::OkStatus();
  // This may be a long upload.
  return task_.worker.WithoutTimeout(
      [&options] { return options.output->Close(); });
}

void StreamingCommand::Print(absl::string_view text) {
  if (text.empty()) return;
  attempt_process::Event event;
  event.set_stdout_data(text.data(), text.size());
  task_.worker.Send(std::move(event));
}

void StreamingCommand::Warn(absl::string_view text) {
  Log(absl::StrCat("warning: ", text, "\n"));
}

void StreamingCommand::Count(const char* name, int64_t value) {
  own_counters_[{"org.apache.hadoop.mapreduce.TaskCounter", name}] = value;
}

absl::Status StreamingCommand::Finish(absl::Status status,
                                      attempt_process::Event::Result& result) {
  Log(stderr_parser_.Finish());
  result.set_largest_resident_bytes(largest_resident_);

  own_counters_.insert(stderr_parser_.counters().begin(),
                       stderr_parser_.counters().end());
  if (own_counters_.size() > kMaxCounters) {
    status.Update(
        Invalid("over the limit of ", kMaxCounters, " different counters"));
  }
  if (!status.ok()) return status;
  for (const auto& [key, value] : own_counters_) {
    v1::Counter& counter = *result.add_counters();
    counter.set_group(key.first);
    counter.set_name(key.second);
    counter.set_value(value);
  }
  return status;
}

absl::Status StreamingCommand::Pump(Process& process, const Options& options) {
  if (unsent_.empty()) process.input().Close();
  for (bool exited = false;;) {
    // poll ignores closed streams, whose descriptors are negative.
    std::array<pollfd, 4> waits = {{{process.input().get(), POLLOUT},
                                    {process.output().get(), POLLIN},
                                    {process.errors().get(), POLLIN},
                                    {process.exit_fd(), POLLIN}}};
    if (TEMP_FAILURE_RETRY(poll(waits.data(), waits.size(), -1)) < 0) {
      return ErrnoError("poll");
    }
    if (waits[0].revents != 0) {
      RETURN_IF_ERROR(Feed(process.input(), *options.input));
    }
    if (waits[1].revents != 0) {
      RETURN_IF_ERROR(TakeOutput(process.output(), options.output));
    }
    if (waits[2].revents != 0) {
      Log(stderr_parser_.Consume(ReadPipe(process.errors(), buffer_)));
    }
    const double read =
        options.input == nullptr ? 0 : options.input->progress();
    task_.worker.ReportProgress(options.initial_progress +
                                (1 - options.initial_progress) * read);
    // Once it has exited, read until its pipes are empty.
    if (exited && waits[1].revents == 0 && waits[2].revents == 0) {
      return absl::OkStatus();
    }
    exited = waits[3].revents != 0;
  }
}

absl::Status StreamingCommand::Feed(UniqueFd& pipe, TaskInput& input) {
  const ssize_t count = write(pipe.get(), unsent_.data(), unsent_.size());
  if (count < 0 && errno == EAGAIN) return absl::OkStatus();
  // A command is free to stop reading.
  unsent_.remove_prefix(count < 0 ? unsent_.size() : count);
  if (count >= 0 && unsent_.empty()) {
    ASSIGN_OR_RETURN(unsent_, input.Next());
  }
  if (unsent_.empty()) pipe.Close();
  return absl::OkStatus();
}

absl::Status StreamingCommand::TakeOutput(UniqueFd& pipe,
                                          OutputStream* output) {
  const absl::string_view bytes = ReadPipe(pipe, buffer_);
  output_bytes_ += std::ssize(bytes);
  if (output != nullptr) return output->Write(bytes);
  Print(bytes);
  return absl::OkStatus();
}

void StreamingCommand::Log(std::string text) {
  attempt_process::Event event;
  if (!text.empty()) {
    event.set_stderr_data(std::move(text));
    task_.worker.Send(event);
  }
  if (std::optional<std::string> status = stderr_parser_.TakeStatus()) {
    event.set_status_line(*std::move(status));
    task_.worker.Send(event);
  }
}

}  // namespace jobtracker
