// Runs a shell command on a split, by Hadoop Streaming's conventions.

#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <optional>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "base/limits.h"
#include "base/status.h"
#include "base/text.h"
#include "splitmeta/hadoop_keys.h"
#include "worker/environment.h"
#include "worker/output_committer.h"
#include "worker/reporter.h"
#include "worker/split_input.h"
#include "worker/task_runner.h"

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
  if (WIFSIGNALED(wait_status)) {
    return absl::UnknownError(
        absl::StrCat("the command was killed by signal ", WTERMSIG(wait_status),
                     " (", sigdescr_np(WTERMSIG(wait_status)), ")"));
  }
  constexpr int kNotFound = 127;
  const int code = WEXITSTATUS(wait_status);
  if (code == 0 || !NonZeroExitFails(spec)) return absl::OkStatus();
  return absl::UnknownError(absl::StrCat(
      "the command ended with exit status ", code,
      code == kNotFound
          ? " (not found: a script of your own needs --file, and LF line ends)"
          : ""));
}

// The last few lines.
absl::string_view EndOf(absl::string_view text) {
  constexpr int kLines = 20;
  text = absl::StripTrailingAsciiWhitespace(text);
  size_t start = text.size();
  for (int i = 0; i < kLines && start != absl::string_view::npos && start > 0;
       ++i) {
    start = text.rfind('\n', start - 1);
  }
  return start == absl::string_view::npos || text.empty()
             ? text
             : text.substr(start + 1);
}

// One map: moves bytes between the split, the command and the output, without
// ever blocking on the command.
class MapRun {
 public:
  MapRun(const Assignment& task, OutputCommitter* committer)
      : task_(task),
        committer_(committer),
        directory_(
            JoinPath(task.workshop.attempts_directory, ToString(task.id))),
        stderr_log_(task.workshop.logs, task.id, v1::LOG_STREAM_STDERR),
        stdout_log_(task.workshop.logs, task.id, v1::LOG_STREAM_STDOUT) {}

  absl::Status Run(v1::AttemptReport& result) {
    absl::Status status = Prepare();
    if (status.ok()) status = RunCommand();
    if (status.ok() && part_ != nullptr) status = part_->Close();
    RemoveTree(directory_).IgnoreError();

    stderr_log_.Append(reporter_.Finish());
    *result.mutable_stderr_tail() = stderr_log_.Close();
    *result.mutable_stdout_tail() = stdout_log_.Close();
    PassOnStatus();
    if (status.ok()) status = ReportCounters(result);
    if (status.ok()) return status;

    std::string message(status.message());
    if (split_) absl::StrAppend(&message, "\ninput: ", Describe(*split_));
    if (const auto end = EndOf(result.stderr_tail().data()); !end.empty()) {
      absl::StrAppend(&message, "\nthe end of its stderr:\n", end);
    }
    return {status.code(), message};
  }

 private:
  absl::Status Prepare() {
    const auto fetch = std::bind_front(&AttemptChannel::Fetch, &task_.channel);
    ASSIGN_OR_RETURN(split_,
                     task_.job.Split(task_.launch.split_index(), fetch));
    RETURN_IF_ERROR(LocalFileSystem().MakeDirectory(directory_));
    RETURN_IF_ERROR(task_.job.LinkShippedFiles(directory_, fetch));
    const v1::CommandJob& command = task_.spec.command();
    if (command.stdin_mode() == v1::CommandJob::STDIN_LINES) {
      if (split_->kind() == SplitKind::kOpaque) {
        return Invalid(
            "only its Java class can read this split; use --stdin "
            "none to run the command without it");
      }
      input_.emplace(split_->ranges, command.header());
      // An input that cannot be opened should fail before the command starts.
      ASSIGN_OR_RETURN(unsent_, input_->Next());
    }
    if (committer_ != nullptr) {
      ASSIGN_OR_RETURN(part_, committer_->BeginTask());
    }
    return absl::OkStatus();
  }

  absl::Status RunCommand() {
    const std::string output_directory =
        committer_ == nullptr
            ? ""
            : LocalFileSystem().NativePath(committer_->attempt_directory());
    Process process(task_.workshop.keepers);
    RETURN_IF_ERROR(
        process.Start({directory_, task_.spec.command().mapper(),
                       MapEnvironment({task_.workshop.environment, task_.spec,
                                       task_.id, *split_, task_.workshop.host,
                                       directory_, output_directory})}));
    task_.channel.OnStop([&process] { process.Kill(); });
    const absl::Cleanup forget = [this] { task_.channel.OnStop(nullptr); };
    RETURN_IF_ERROR(Pump(process));
    ASSIGN_OR_RETURN(const int wait_status, process.Wait());
    return CheckExit(wait_status, task_.spec);
  }

  absl::Status Pump(Process& process) {
    if (unsent_.empty()) process.input().Close();
    while (true) {
      // poll passes over closed streams, whose descriptors are negative.
      std::array<pollfd, 4> waits = {{{process.input().get(), POLLOUT},
                                      {process.output().get(), POLLIN},
                                      {process.errors().get(), POLLIN},
                                      {process.exit_fd(), POLLIN}}};
      if (TEMP_FAILURE_RETRY(poll(waits.data(), waits.size(), -1)) < 0) {
        return ErrnoError("poll");
      }
      if (waits[0].revents != 0) RETURN_IF_ERROR(Feed(process.input()));
      if (waits[1].revents != 0) RETURN_IF_ERROR(TakeOutput(process.output()));
      if (waits[2].revents != 0) TakeErrors(process.errors());
      task_.channel.NoteProgress(input_ ? input_->progress() : 0);
      // What it wrote before it exited is read first.
      if (waits[3].revents != 0 && !exited_) {
        exited_ = true;
      } else if (exited_ && waits[1].revents == 0 && waits[2].revents == 0) {
        return absl::OkStatus();
      }
    }
  }

  absl::Status Feed(UniqueFd& pipe) {
    const ssize_t count = write(pipe.get(), unsent_.data(), unsent_.size());
    if (count < 0 && errno == EAGAIN) return absl::OkStatus();
    // A command is free to stop reading.
    unsent_.remove_prefix(count < 0 ? unsent_.size() : count);
    if (count >= 0 && unsent_.empty()) {
      ASSIGN_OR_RETURN(unsent_, input_->Next());
    }
    if (unsent_.empty()) pipe.Close();
    return absl::OkStatus();
  }

  absl::string_view Read(UniqueFd& pipe) {
    const ssize_t count = read(pipe.get(), buffer_.data(), buffer_.size());
    if (count > 0) return {buffer_.data(), static_cast<size_t>(count)};
    if (count == 0 || errno != EAGAIN) pipe.Close();
    return {};
  }

  absl::Status TakeOutput(UniqueFd& pipe) {
    const absl::string_view bytes = Read(pipe);
    output_bytes_ += std::ssize(bytes);
    if (part_ != nullptr) return part_->Write(bytes);
    stdout_log_.Append(bytes);
    return absl::OkStatus();
  }

  void TakeErrors(UniqueFd& pipe) {
    stderr_log_.Append(reporter_.Consume(Read(pipe)));
    PassOnStatus();
  }

  void PassOnStatus() {
    if (std::optional<std::string> status = reporter_.TakeStatus()) {
      task_.channel.SetStatus(*std::move(status));
    }
  }

  absl::Status ReportCounters(v1::AttemptReport& result) const {
    constexpr const char* kGroup = "org.apache.hadoop.mapreduce.TaskCounter";
    Reporter::Counters counters = reporter_.counters();
    if (input_) counters[{kGroup, "MAP_INPUT_RECORDS"}] = input_->lines();
    counters[{kGroup, "MAP_OUTPUT_BYTES"}] = output_bytes_;
    if (counters.size() > kMaxCounters) {
      return Invalid("over the limit of ", kMaxCounters, " different counters");
    }
    for (const auto& [key, value] : counters) {
      v1::Counter& counter = *result.add_counters();
      counter.set_group(key.first);
      counter.set_name(key.second);
      counter.set_value(value);
    }
    return absl::OkStatus();
  }

  const Assignment& task_;
  OutputCommitter* const committer_;
  const std::string directory_;

  std::optional<InputSplit> split_;
  std::optional<SplitInput> input_;
  absl::string_view unsent_;
  std::unique_ptr<OutputStream> part_;
  int64_t output_bytes_ = 0;
  bool exited_ = false;

  Reporter reporter_;
  LogWriter stderr_log_;
  LogWriter stdout_log_;
  std::array<char, 64 << 10> buffer_;
};

class CommandRunner final : public TaskRunner {
 public:
  CommandRunner(const Assignment& task, FileSystem& fs)
      : task_(task),
        committer_(
            fs, {task.spec.output(), task.spec.map_count(), task.launch.run()},
            task.id) {}

  absl::Status Run(v1::AttemptReport& result) override {
    const v1::Launch& launch = task_.launch;
    switch (launch.kind()) {
      case v1::Launch::KIND_MAP:
        return MapRun(task_,
                      task_.spec.output().empty() ? nullptr : &committer_)
            .Run(result);
      case v1::Launch::KIND_JOB_SETUP:
        return committer_.SetUpJob(launch.succeeded_tasks());
      case v1::Launch::KIND_JOB_COMMIT:
        return committer_.CommitJob(launch.succeeded_tasks(),
                                    ParseAttemptIds(launch.revoked()));
      case v1::Launch::KIND_JOB_ABORT:
        return committer_.AbortJob(launch.succeeded_tasks(),
                                   ParseAttemptIds(launch.revoked()));
      default:
        return Invalid("this worker is too old for this kind of task");
    }
  }

  absl::Status Commit(std::span<const AttemptId> revoked) override {
    return committer_.CommitTask(revoked);
  }

  void Discard() override { committer_.DiscardTask(); }

 private:
  const Assignment task_;
  OutputCommitter committer_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<TaskRunner>> MakeCommandRunner(
    const Assignment& assignment) {
  ASSIGN_OR_RETURN(FileSystem * fs, FileSystemFor(assignment.spec.output()));
  return std::make_unique<CommandRunner>(assignment, *fs);
}

}  // namespace jobtracker
