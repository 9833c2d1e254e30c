#include "worker/command/streaming_command.h"

#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <optional>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/limits.h"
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

StreamingCommand::StreamingCommand(const AttemptContext& attempt)
    : attempt_(attempt),
      directory_(attempt.directory()),
      stderr_log_(attempt.worker.logs(), attempt.id, v1::LOG_STREAM_STDERR),
      stdout_log_(attempt.worker.logs(), attempt.id, v1::LOG_STREAM_STDOUT) {}

absl::Status StreamingCommand::Run(const Options& options) {
  if (!std::exchange(has_directory_, true)) {
    RETURN_IF_ERROR(LocalFileSystem().MakeDirectory(directory_));
    RETURN_IF_ERROR(attempt_.job.shipped_files().Link(
        attempt_.spec, attempt_.channel, directory_));
  }
  output_bytes_ = 0;
  // An input that cannot be opened should fail before the command starts.
  if (options.input != nullptr) {
    ASSIGN_OR_RETURN(unsent_, options.input->Next());
  }

  Process process(attempt_.worker.supervisors());
  RETURN_IF_ERROR(process.Start(
      {directory_, options.command,
       StreamingEnvironment(attempt_, options.split, options.output_directory),
       options.output_directory}));
  attempt_.channel.OnStop([&process] { process.Kill(); });
  const absl::Cleanup unregister = [this] { attempt_.channel.OnStop(nullptr); };
  RETURN_IF_ERROR(Pump(process, options));
  ASSIGN_OR_RETURN(const int wait_status, process.Wait());
  RETURN_IF_ERROR(CheckExit(wait_status, attempt_.spec));
  if (process.was_output_cut()) {
    return absl::DataLossError(
        "its output may be cut off: the command left a process running that "
        "could still write to it, and that was killed; make the command `wait` "
        "for it or, if it is meant to be killed, start it with >/dev/null");
  }
  if (options.output == nullptr) return stdout_log_.KeepAsOutput();
  // This may be a long upload.
  return attempt_.channel.WithoutTimeout(
      [&options] { return options.output->Close(); });
}

absl::Status StreamingCommand::Print(absl::string_view text) {
  stdout_log_.Append(text);
  RETURN_IF_ERROR(stdout_log_.loss());
  return stdout_log_.KeepAsOutput();
}

void StreamingCommand::Warn(absl::string_view text) {
  stderr_log_.Append(absl::StrCat("warning: ", text, "\n"));
}

void StreamingCommand::Count(const char* name, int64_t value) {
  own_counters_[{"org.apache.hadoop.mapreduce.TaskCounter", name}] = value;
}

absl::Status StreamingCommand::Finish(absl::Status status,
                                      v1::AttemptReport& result) {
  stderr_log_.Append(stderr_parser_.Finish());
  *result.mutable_stderr_tail() = stderr_log_.Close();
  *result.mutable_stdout_tail() = stdout_log_.Close();
  ForwardStatus();

  own_counters_.insert(stderr_parser_.counters().begin(),
                       stderr_parser_.counters().end());
  if (own_counters_.size() > kMaxCounters) {
    status.Update(
        Invalid("over the limit of ", kMaxCounters, " different counters"));
  }
  if (!status.ok()) return WithEndOfLog(status, result.stderr_tail().data());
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
      stderr_log_.Append(
          stderr_parser_.Consume(ReadPipe(process.errors(), buffer_)));
      ForwardStatus();
    }
    const double read =
        options.input == nullptr ? 0 : options.input->progress();
    attempt_.channel.ReportProgress(options.initial_progress +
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
  stdout_log_.Append(bytes);
  return stdout_log_.loss();
}

void StreamingCommand::ForwardStatus() {
  if (std::optional<std::string> status = stderr_parser_.TakeStatus()) {
    attempt_.channel.SetStatus(*std::move(status));
  }
}

}  // namespace jobtracker
