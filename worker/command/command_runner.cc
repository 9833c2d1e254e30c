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
#include "client/command_job.h"
#include "splitmeta/file_format.h"
#include "splitmeta/task_progress.h"
#include "storage/watched_file_system.h"
#include "worker/attempt/task_runner.h"
#include "worker/command/streaming_command.h"
#include "worker/commit/command_committer.h"
#include "worker/commit/side_files.h"
#include "worker/input/raw_input.h"
#include "worker/input/split_input.h"
#include "worker/input/split_record.h"
#include "worker/input/table_input.h"
#include "worker/shuffle/fetcher.h"
#include "worker/sort/key_sampler.h"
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
    result.set_failure_is_permanent(IsOtherFileOnSplitsHost(status) ||
                                    IsNotLines(status));
    return command.Finish(status, result);
  }

  Committer* committer() override { return committer_.get(); }

 private:
  const v1::CommandJob& job() const { return attempt_.spec.command(); }

  absl::StatusOr<SortSettings> Sorting() const {
    return SortSettings::Of(job(), attempt_.worker.sort_memory());
  }

  absl::Status Map(StreamingCommand& command) {
    StreamingCommand::Options options = {job().mapper()};
    ASSIGN_OR_RETURN(options.split,
                     FetchSplit(attempt_.launch, attempt_.channel));
    ASSIGN_OR_RETURN(const std::unique_ptr<TaskInput> input,
                     OpenInput(options.split));
    options.input = input.get();
    for (FileRange& range : options.split.ranges) {
      range.path = opener_.PathOf(range);
    }
    absl::Status status;
    if (job().samples_keys()) {
      status = RunIntoSample(command, options);
    } else {
      status = attempt_.feeds_reduces() ? RunIntoShuffle(command, options)
                                        : RunIntoOutput(command, options);
    }
    if (!status.ok()) {
      return WithMessage(
          status,
          absl::StrCat(status.message(), "\ninput: ", Describe(options.split)));
    }
    if (input != nullptr) {
      command.Count("MAP_INPUT_RECORDS", input->lines());
      if (!input->warning().empty()) command.Warn(input->warning());
    }
    if (!attempt_.feeds_reduces()) {
      command.Count("MAP_OUTPUT_BYTES", command.output_bytes());
    }
    return status;
  }

  // Null if the command is to read nothing.
  absl::StatusOr<std::unique_ptr<TaskInput>> OpenInput(
      const InputSplit& split) {
    if (job().stdin_mode() == v1::CommandJob::STDIN_NONE ||
        split.kind() == SplitKind::kItem) {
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
    if (job().stdin_mode() == v1::CommandJob::STDIN_RAW) {
      return OpenRawSplit(opener_, split);
    }
    if (!job().reads_table()) {
      ASSIGN_OR_RETURN(RecordFormat records, RecordFormatOf(job()));
      return std::make_unique<SplitInput>(
          opener_, split.ranges,
          SplitInput::Options{job().header(), std::move(records),
                              job().splits_are_aligned()});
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
    ASSIGN_OR_RETURN(const SortSettings sort, Sorting());
    ASSIGN_OR_RETURN(const std::unique_ptr<TaskInput> input,
                     Merge(std::move(segments), sort, attempt_.scratch(),
                           attempt_.keep_alive()));
    RETURN_IF_ERROR(
        RunIntoOutput(command, {.command = job().reducer(),
                                .input = input.get(),
                                .initial_progress = kFetchShareOfProgress}));
    command.Count("SHUFFLED_MAPS", std::ssize(outputs));
    command.Count("REDUCE_SHUFFLE_BYTES", bytes);
    command.Count("REDUCE_INPUT_RECORDS", input->lines());
    return absl::OkStatus();
  }

  absl::Status RunIntoShuffle(StreamingCommand& command,
                              StreamingCommand::Options options) {
    ASSIGN_OR_RETURN(const SortSettings sort, Sorting());
    // A combiner reads all of the map's lines in one order.
    const bool combines = !job().combiner().empty();
    const std::string scratch = combines
                                    ? JoinPath(attempt_.scratch(), "uncombined")
                                    : attempt_.scratch();
    RETURN_IF_ERROR(MakeDirectories(scratch));
    MapOutputSorter sorter(sort, combines ? 1 : attempt_.spec.reduce_count(),
                           scratch, attempt_.keep_alive());
    options.output = &sorter;
    RETURN_IF_ERROR(command.Run(options));
    command.Count("MAP_OUTPUT_BYTES", command.output_bytes());
    command.Count("MAP_OUTPUT_RECORDS", sorter.lines());
    command.Count("SPILLED_RECORDS", sorter.spilled_lines());
    if (combines) {
      RETURN_IF_ERROR(Annotate(
          "the combiner", Combine(command, std::move(options), sort, sorter)));
      RETURN_IF_ERROR(RemoveTree(scratch));
    }
    return attempt_.worker.map_outputs().Add(
        attempt_.id, attempt_.launch.shuffle_key(), attempt_.scratch());
  }

  // What it writes is sorted again, since it may change the keys.
  absl::Status Combine(StreamingCommand& command,
                       StreamingCommand::Options options,
                       const SortSettings& sort,
                       const MapOutputSorter& uncombined) {
    ASSIGN_OR_RETURN(const std::unique_ptr<TaskInput> input,
                     Merge(uncombined.segments(), sort, attempt_.scratch(),
                           attempt_.keep_alive()));
    MapOutputSorter sorter(sort, attempt_.spec.reduce_count(),
                           attempt_.scratch(), attempt_.keep_alive());
    options.command = job().combiner();
    options.input = input.get();
    options.output = &sorter;
    options.initial_progress = 1;
    // Given no lines, a command that prints its last total would make one up.
    RETURN_IF_ERROR(uncombined.lines() > 0 ? command.Run(options)
                                           : sorter.Close());
    if (uncombined.lines() > 0 && sorter.lines() == 0) {
      command.Warn("the combiner printed nothing, so the map has no output");
    }
    command.Count("COMBINE_INPUT_RECORDS", input->lines());
    command.Count("COMBINE_OUTPUT_RECORDS", sorter.lines());
    return absl::OkStatus();
  }

  absl::Status RunIntoSample(StreamingCommand& command,
                             StreamingCommand::Options options) {
    ASSIGN_OR_RETURN(const SortSettings sort, Sorting());
    KeySampler sampler(sort, attempt_.id.task.index);
    options.output = &sampler;
    RETURN_IF_ERROR(command.Run(options));
    return command.Print(sampler.Report());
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
