// The runner of a command job. It connects the command to its input, which is a
// split or merged map output, and to its output: the shuffle, a committer or
// the log.

#include <cstdint>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "splitmeta/task_progress.h"
#include "storage/watched_file_system.h"
#include "worker/attempt/task_runner.h"
#include "worker/command/streaming_command.h"
#include "worker/commit/command_committer.h"
#include "worker/commit/side_files.h"
#include "worker/input/split_input.h"
#include "worker/input/split_record.h"
#include "worker/input/table_input.h"
#include "worker/shuffle/fetcher.h"
#include "worker/sort/merger.h"
#include "worker/sort/sorter.h"

namespace jobtracker {
namespace {

class CommandRunner final : public TaskRunner {
 public:
  // `committer` is null if the attempt does not write the job's output.
  CommandRunner(const AttemptContext& attempt,
                std::unique_ptr<CommandCommitter> committer)
      : attempt_(attempt),
        committer_(std::move(committer)),
        opener_(attempt.file_systems(),
                {attempt.worker.host(), attempt.launch.locality(),
                 attempt.spec.pin_maps()},
                attempt.keep_alive(),
                std::bind_front(&AttemptChannel::CountRead, &attempt.channel)) {
  }

  absl::Status Run(v1::AttemptReport& result) override {
    if (attempt_.is_step()) {
      return absl::OkStatus();  // The committer does it all.
    }
    StreamingCommand command(attempt_);
    const absl::Status status =
        attempt_.is_map() ? Map(command) : Reduce(command);
    result.set_failure_is_permanent(IsOtherFileOnSplitsHost(status));
    return command.Finish(status, result);
  }

  Committer* committer() override { return committer_.get(); }

 private:
  absl::Status Map(StreamingCommand& command) {
    StreamingCommand::Options options = {attempt_.spec.command().mapper()};
    ASSIGN_OR_RETURN(options.split,
                     FetchSplit(attempt_.launch, attempt_.channel));
    ASSIGN_OR_RETURN(const std::unique_ptr<TaskInput> input,
                     OpenInput(options.split));
    options.input = input.get();
    for (FileRange& range : options.split.ranges) {
      range.path = opener_.PathOf(range);
    }
    const absl::Status status = attempt_.feeds_reduces()
                                    ? RunIntoShuffle(command, options)
                                    : RunIntoOutput(command, options);
    if (!status.ok()) {
      return WithMessage(
          status,
          absl::StrCat(status.message(), "\ninput: ", Describe(options.split)));
    }
    if (input != nullptr) command.Count("MAP_INPUT_RECORDS", input->lines());
    command.Count("MAP_OUTPUT_BYTES", command.output_bytes());
    return status;
  }

  // Null if the command is to read nothing.
  absl::StatusOr<std::unique_ptr<TaskInput>> OpenInput(
      const InputSplit& split) {
    const v1::CommandJob& job = attempt_.spec.command();
    if (job.stdin_mode() == v1::CommandJob::STDIN_NONE) {
      for (const FileRange& range : split.ranges) {
        RETURN_IF_ERROR(opener_.Check(range));
      }
      return nullptr;
    }
    if (split.kind() == SplitKind::kOpaque) {
      return Invalid("only the Java class ", split.class_name,
                     " can read this split; use --stdin none to run the "
                     "command without it");
    }
    if (!job.reads_table()) {
      return std::make_unique<SplitInput>(opener_, split.ranges, job.header());
    }
    ASSIGN_OR_RETURN(
        const v1::TableInput* table,
        attempt_.job.table_plan().Get(attempt_.spec, attempt_.channel));
    return OpenTableSplit(opener_, *table, attempt_.id.task.index,
                          split.ranges);
  }

  absl::Status Reduce(StreamingCommand& command) {
    RETURN_IF_ERROR(MakeDirectories(attempt_.scratch()));
    ASSIGN_OR_RETURN(std::vector<FetchedOutput> outputs,
                     FetchMapOutputs(attempt_));
    std::vector<Segment> segments;
    int64_t bytes = 0;
    for (FetchedOutput& output : outputs) {
      bytes += output.segment.size;
      segments.push_back(std::move(output.segment));
    }
    const SortSettings sort(attempt_.spec.command(),
                            attempt_.worker.sort_memory());
    ASSIGN_OR_RETURN(const std::unique_ptr<TaskInput> input,
                     Merge(std::move(segments), sort, attempt_.scratch(),
                           attempt_.keep_alive()));
    RETURN_IF_ERROR(
        RunIntoOutput(command, {.command = attempt_.spec.command().reducer(),
                                .input = input.get(),
                                .initial_progress = kFetchShareOfProgress}));
    command.Count("SHUFFLED_MAPS", std::ssize(outputs));
    command.Count("REDUCE_SHUFFLE_BYTES", bytes);
    command.Count("REDUCE_INPUT_RECORDS", input->lines());
    return absl::OkStatus();
  }

  absl::Status RunIntoShuffle(StreamingCommand& command,
                              StreamingCommand::Options options) {
    RETURN_IF_ERROR(MakeDirectories(attempt_.scratch()));
    MapOutputSorter sorter(
        SortSettings(attempt_.spec.command(), attempt_.worker.sort_memory()),
        attempt_.spec.reduce_count(), attempt_.scratch(),
        attempt_.keep_alive());
    options.output = &sorter;
    RETURN_IF_ERROR(command.Run(options));
    command.Count("MAP_OUTPUT_RECORDS", sorter.lines());
    command.Count("SPILLED_RECORDS", sorter.spilled_lines());
    return attempt_.worker.map_outputs().Add(
        attempt_.id, attempt_.launch.shuffle_key(), attempt_.scratch());
  }

  // If the job has no output, the command's standard output goes to its log.
  absl::Status RunIntoOutput(StreamingCommand& command,
                             StreamingCommand::Options options) {
    if (committer_ == nullptr) return command.Run(options);
    ASSIGN_OR_RETURN(const TaskOutput output, committer_->OpenTask());
    options.output = output.stream.get();
    options.output_directory = output.side_file_directory;
    if (!Path(output.side_file_directory).is_node()) {
      return command.Run(options);
    }

    // No program can open a node:// path, so side files are made here first.
    options.output_directory = JoinPath(attempt_.scratch(), "side-files");
    RETURN_IF_ERROR(MakeDirectories(options.output_directory));
    RETURN_IF_ERROR(command.Run(options));
    ASSIGN_OR_RETURN(FileSystem * fs,
                     attempt_.file_systems().For(output.side_file_directory));
    return attempt_.channel.WithoutTimeout([&] {
      return UploadSideFiles(options.output_directory,
                             *Watch(*fs, attempt_.keep_alive()),
                             output.side_file_directory);
    });
  }

  const AttemptContext& attempt_;
  const std::unique_ptr<CommandCommitter> committer_;
  const RangeOpener opener_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<TaskRunner>> MakeCommandRunner(
    const AttemptContext& attempt) {
  std::unique_ptr<CommandCommitter> committer;
  if (!attempt.spec.output().empty() && !attempt.feeds_reduces()) {
    ASSIGN_OR_RETURN(committer, MakeCommandCommitter(attempt));
  }
  return std::make_unique<CommandRunner>(attempt, std::move(committer));
}

}  // namespace jobtracker
