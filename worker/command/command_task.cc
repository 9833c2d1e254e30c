#include "worker/command/command_task.h"

#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "base/files.h"
#include "base/status.h"
#include "catalog/columnar/projection.h"
#include "client/command_job.h"
#include "splitmeta/task_progress.h"
#include "storage/path.h"
#include "storage/watched_file_system.h"
#include "worker/command/task_output.h"
#include "worker/commit/side_files.h"
#include "worker/input/range_opener.h"
#include "worker/input/raw_input.h"
#include "worker/input/split_input.h"
#include "worker/input/split_record.h"
#include "worker/input/table_input.h"
#include "worker/sort/key_sampler.h"
#include "worker/sort/merger.h"
#include "worker/sort/sorter.h"

namespace jobtracker {
namespace {

// Lets several commands write to one stream, which each would close.
class KeptOpen final : public OutputStream {
 public:
  explicit KeptOpen(OutputStream& stream) : stream_(stream) {}

  absl::Status Write(absl::string_view bytes) override {
    return stream_.Write(bytes);
  }
  absl::Status Close() override { return absl::OkStatus(); }

 private:
  OutputStream& stream_;
};

class CommandTask {
 public:
  explicit CommandTask(const TaskContext& task)
      : task_(task),
        opener_(task.job.file_systems(),
                {task.job.host(), task.order.launch().locality(),
                 task.spec().pin_maps()},
                task.keep_alive(),
                std::bind_front(&WorkerLink::CountRead, &task.worker)) {}

  absl::Status Run(StreamingCommand& command) {
    return task_.is_map() ? Map(command) : Reduce(command);
  }

 private:
  const v1::CommandJob& job() const { return task_.spec().command(); }
  // For `job reproduce`: the last command's output is only to be shown.
  bool shows_output() const {
    return !task_.order.side_file_directory().empty();
  }
  bool feeds_reduces() const {
    return task_.spec().reduce_count() > 0 &&
           !(shows_output() && job().combiner().empty());
  }

  absl::StatusOr<SortSettings> Sorting() const {
    return SortSettings::Of(job(), task_.order.sort_memory());
  }

  // If so, keys and values are taken apart and joined as in Hadoop Streaming.
  bool rejoins() const { return !job().reduce_input_separator().empty(); }

  // For the lines that reach the reduces. Streaming ends the key of a
  // combiner's line at its first tab, wherever the mapper's keys ended.
  absl::StatusOr<SortSettings> ShuffleSorting() const {
    ASSIGN_OR_RETURN(SortSettings sort, Sorting());
    if (rejoins() && !job().combiner().empty()) {
      sort.separator = "\t";
      sort.fields = 1;
    }
    return sort;
  }

  absl::Status Map(StreamingCommand& command) {
    StreamingCommand::Options options = {job().mapper()};
    ASSIGN_OR_RETURN(options.split,
                     FetchSplit(task_.order.launch(), task_.worker));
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
      status = feeds_reduces() ? RunIntoShuffle(command, options)
                               : RunIntoOutput(command, options);
    }
    if (!status.ok()) return NameInput(status, options.split);
    if (input != nullptr) {
      command.Count("MAP_INPUT_RECORDS", input->lines());
      if (!input->warning().empty()) command.Warn(input->warning());
    }
    if (!feeds_reduces()) {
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
                              job().splits_are_aligned(), &rows_,
                              ProjectionOf(job().columns())});
    }
    ASSIGN_OR_RETURN(const v1::TableInput* table, task_.job.TablePlan());
    return OpenTableSplit({*table, job().columns(), opener_, rows_},
                          task_.id.task.index, split.ranges);
  }

  absl::Status Reduce(StreamingCommand& command) {
    task_.worker.ReportProgress(kFetchShareOfProgress);
    std::vector<Segment> segments;
    int64_t bytes = 0;
    for (const auto& fetched : task_.order.segments()) {
      bytes += fetched.size();
      segments.push_back({fetched.path(), fetched.offset(), fetched.size(),
                          fetched.raw_size()});
    }
    ASSIGN_OR_RETURN(const SortSettings sort, ShuffleSorting());
    ASSIGN_OR_RETURN(const std::unique_ptr<TaskInput> input,
                     Merge(std::move(segments), sort, task_.order.scratch(),
                           task_.keep_alive(), job().reduce_input_separator()));
    RETURN_IF_ERROR(
        RunIntoOutput(command, {.command = job().reducer(),
                                .input = input.get(),
                                .initial_progress = kFetchShareOfProgress}));
    command.Count("SHUFFLED_MAPS", task_.order.segments_size());
    command.Count("REDUCE_SHUFFLE_BYTES", bytes);
    command.Count("REDUCE_INPUT_RECORDS", input->lines());
    return absl::OkStatus();
  }

  absl::Status RunIntoShuffle(StreamingCommand& command,
                              StreamingCommand::Options options) {
    ASSIGN_OR_RETURN(const SortSettings sort, Sorting());
    const bool combines = !job().combiner().empty();
    const std::string scratch =
        combines ? JoinPath(task_.order.scratch(), "uncombined")
                 : task_.order.scratch();
    RETURN_IF_ERROR(MakeDirectories(scratch));
    // A combiner reads all of the map's lines in one order, unless they are
    // rejoined.
    MapOutputSorter sorter(
        sort, combines && !rejoins() ? 1 : task_.spec().reduce_count(), scratch,
        task_.keep_alive());
    options.output = &sorter;
    RETURN_IF_ERROR(command.Run(options));
    command.Count("MAP_OUTPUT_BYTES", command.output_bytes());
    command.Count("MAP_OUTPUT_RECORDS", sorter.lines());
    command.Count("SPILLED_RECORDS", sorter.spilled_lines());
    if (!combines) return absl::OkStatus();
    RETURN_IF_ERROR(Annotate(
        "the combiner", Combine(command, std::move(options), sort, sorter)));
    return RemoveTree(scratch);
  }

  // What it writes is sorted again, since it may change the keys. If lines are
  // rejoined, their new keys need not lead to the reduce that the old ones did.
  // So then it runs once for each reduce, which gets all that it writes.
  absl::Status Combine(StreamingCommand& command,
                       StreamingCommand::Options options,
                       const SortSettings& sort,
                       const MapOutputSorter& uncombined) {
    ASSIGN_OR_RETURN(const SortSettings shuffle_sort, ShuffleSorting());
    MapOutputSorter sorter(shuffle_sort, task_.spec().reduce_count(),
                           task_.order.scratch(), task_.keep_alive());
    KeptOpen output(sorter);
    options.command = job().combiner();
    options.output = shows_output() ? nullptr : &output;
    options.initial_progress = 1;
    int64_t lines_read = 0;
    for (int32_t i = 0; i < std::ssize(uncombined.segments()); ++i) {
      const Segment& segment = uncombined.segments()[i];
      // Given no lines, a command that prints its last total would make one up.
      if (segment.raw_size == 0) continue;
      if (rejoins()) RETURN_IF_ERROR(sorter.SendRestTo(i));
      ASSIGN_OR_RETURN(
          const std::unique_ptr<TaskInput> input,
          Merge({segment}, sort, task_.order.scratch(), task_.keep_alive(),
                job().reduce_input_separator()));
      options.input = input.get();
      RETURN_IF_ERROR(command.Run(options));
      lines_read += input->lines();
    }
    RETURN_IF_ERROR(
        task_.worker.WithoutTimeout([&] { return sorter.Close(); }));
    if (uncombined.lines() > 0 && sorter.lines() == 0 && !shows_output()) {
      command.Warn("the combiner printed nothing, so the map has no output");
    }
    command.Count("COMBINE_INPUT_RECORDS", lines_read);
    command.Count("COMBINE_OUTPUT_RECORDS", sorter.lines());
    return absl::OkStatus();
  }

  absl::Status RunIntoSample(StreamingCommand& command,
                             StreamingCommand::Options options) {
    ASSIGN_OR_RETURN(const SortSettings sort, Sorting());
    KeySampler sampler(sort, task_.id.task.index);
    options.output = &sampler;
    RETURN_IF_ERROR(command.Run(options));
    command.Print(sampler.Report());
    return absl::OkStatus();
  }

  // If the job has no output, the command's standard output goes to its log.
  absl::Status RunIntoOutput(StreamingCommand& command,
                             StreamingCommand::Options options) {
    if (shows_output() && !task_.spec().output().empty()) {
      options.output_directory = task_.order.side_file_directory();
    }
    if (task_.order.task_directory().empty()) return command.Run(options);
    ASSIGN_OR_RETURN(const TaskOutput output, OpenTaskOutput(task_));
    options.output = output.stream.get();
    options.output_directory = output.side_file_directory;
    if (!Path(output.side_file_directory).is_node()) {
      return command.Run(options);
    }

    // No program can open a node:// path, so side files are made here first.
    options.output_directory = JoinPath(task_.order.scratch(), "side-files");
    RETURN_IF_ERROR(MakeDirectories(options.output_directory));
    RETURN_IF_ERROR(command.Run(options));
    ASSIGN_OR_RETURN(FileSystem * fs,
                     task_.job.file_systems().For(output.side_file_directory));
    return task_.worker.WithoutTimeout([&] {
      return UploadSideFiles(options.output_directory,
                             *Watch(*fs, task_.keep_alive()),
                             output.side_file_directory);
    });
  }

  const TaskContext& task_;
  const RangeOpener opener_;
  ColumnarReader rows_;
};

}  // namespace

absl::Status RunCommandTask(const TaskContext& task,
                            StreamingCommand& command) {
  return CommandTask(task).Run(command);
}

}  // namespace jobtracker
