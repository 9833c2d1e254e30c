// The tasks of a command job.

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "catalog/text/table_writer.h"
#include "splitmeta/task_progress.h"
#include "worker/attempt/task_runner.h"
#include "worker/command/command_run.h"
#include "worker/commit/directory_committer.h"
#include "worker/commit/table_committer.h"
#include "worker/input/split_input.h"
#include "worker/input/table_input.h"
#include "worker/shuffle/fetcher.h"
#include "worker/shuffle/merger.h"
#include "worker/shuffle/sorter.h"

namespace jobtracker {
namespace {

class CommandRunner final : public TaskRunner {
 public:
  CommandRunner(const Assignment& task, FileSystem& fs)
      : task_(task),
        fs_(fs),
        directory_(fs, keep_alive_, task.spec, task.launch, task.id) {
    if (task.spec.command().has_output_table()) {
      table_.emplace(directory_, task.spec.command().output_table(),
                     [this] { return OpenMetastore(); });
    }
  }

  absl::Status Run(v1::AttemptReport& result) override {
    if (!IsMapOrReduce(task_.id.task.type)) return CheckStepCanBeFenced();
    CommandRun run(task_);
    const bool is_map = task_.id.task.type == TaskType::kMap;
    return run.Finish(is_map ? Map(run) : Reduce(run), result);
  }

  Committer* committer() override {
    const bool feeds_reduces =
        task_.id.task.type == TaskType::kMap && task_.spec.reduce_count() > 0;
    if (task_.spec.output().empty() || feeds_reduces) return nullptr;
    if (table_) return &*table_;
    return &directory_;
  }

 private:
  // A table's commit holds the job's files in its fence. If it breaks off, only
  // a grant tells the next attempt where to find them.
  absl::Status CheckStepCanBeFenced() const {
    if (!table_ || task_.launch.step_needs_grant()) return absl::OkStatus();
    return Invalid("to write a table, upgrade the tracker before its workers");
  }

  absl::StatusOr<std::unique_ptr<Metastore>> OpenMetastore() {
    // With a step's four attempts, this outlasts a restart of the metastore.
    constexpr Duration kPatience = std::chrono::seconds(30);
    const v1::TableOutput& table = task_.spec.command().output_table();
    return Metastore::Open(
        table.metastore(), table.user(), kPatience,
        [this](absl::FunctionRef<absl::Status()> call) -> absl::Status {
          RETURN_IF_ERROR(keep_alive_());
          return task_.channel.WithoutTimeout(call);
        });
  }

  absl::Status Map(CommandRun& run) {
    CommandRun::Setting setting = {task_.spec.command().mapper()};
    ASSIGN_OR_RETURN(setting.split, task_.job.Split(task_.launch.split_index(),
                                                    task_.channel));
    ASSIGN_OR_RETURN(const std::unique_ptr<TaskInput> input,
                     OpenInput(setting.split));
    setting.input = input.get();
    const absl::Status status = task_.spec.reduce_count() > 0
                                    ? RunIntoShuffle(run, setting)
                                    : RunIntoOutput(run, setting);
    if (!status.ok()) {
      return WithMessage(
          status,
          absl::StrCat(status.message(), "\ninput: ", Describe(setting.split)));
    }
    if (input != nullptr) run.Count("MAP_INPUT_RECORDS", input->lines());
    run.Count("MAP_OUTPUT_BYTES", run.output_bytes());
    return status;
  }

  // Null if the command is to read nothing.
  absl::StatusOr<std::unique_ptr<TaskInput>> OpenInput(
      const InputSplit& split) {
    const v1::CommandJob& command = task_.spec.command();
    if (command.stdin_mode() == v1::CommandJob::STDIN_NONE) return nullptr;
    if (split.kind() == SplitKind::kOpaque) {
      return Invalid("only the Java class ", split.class_name,
                     " can read this split; use --stdin none to run the "
                     "command without it");
    }
    if (!command.reads_table())
      return std::make_unique<SplitInput>(task_.job.file_systems(),
                                          split.ranges, command.header());
    ASSIGN_OR_RETURN(const v1::TableInput* table,
                     task_.job.Table(task_.channel));
    return OpenTableSplit(task_.job.file_systems(), *table, task_.id.task.index,
                          split.ranges);
  }

  absl::Status Reduce(CommandRun& run) {
    RETURN_IF_ERROR(MakeDirectories(task_.scratch));
    ASSIGN_OR_RETURN(std::vector<FetchedOutput> outputs,
                     FetchMapOutputs(task_, task_.scratch));
    std::vector<Segment> segments;
    int64_t bytes = 0;
    for (FetchedOutput& output : outputs) {
      bytes += output.segment.size;
      segments.push_back(std::move(output.segment));
    }
    const SortSettings sort(task_.spec.command(), task_.workshop.sort_memory);
    ASSIGN_OR_RETURN(
        const std::unique_ptr<TaskInput> input,
        Merge(std::move(segments), sort, task_.scratch, keep_alive_));
    RETURN_IF_ERROR(
        RunIntoOutput(run, {.command = task_.spec.command().reducer(),
                            .input = input.get(),
                            .progress = kFetchShareOfProgress}));
    run.Count("SHUFFLED_MAPS", std::ssize(outputs));
    run.Count("REDUCE_SHUFFLE_BYTES", bytes);
    run.Count("REDUCE_INPUT_RECORDS", input->lines());
    return absl::OkStatus();
  }

  absl::Status RunIntoShuffle(CommandRun& run, CommandRun::Setting setting) {
    RETURN_IF_ERROR(MakeDirectories(task_.scratch));
    MapOutputSorter sorter(
        SortSettings(task_.spec.command(), task_.workshop.sort_memory),
        task_.spec.reduce_count(), task_.scratch, keep_alive_);
    setting.output = &sorter;
    RETURN_IF_ERROR(run.Run(setting));
    run.Count("MAP_OUTPUT_RECORDS", sorter.lines());
    run.Count("SPILLED_RECORDS", sorter.spilled_lines());
    return task_.workshop.map_outputs.Add(task_.id, task_.launch.shuffle_key(),
                                          task_.scratch);
  }

  absl::Status RunIntoOutput(CommandRun& run, CommandRun::Setting setting) {
    if (task_.spec.output().empty()) return run.Run(setting);
    ASSIGN_OR_RETURN(const std::unique_ptr<OutputStream> part,
                     directory_.BeginTask());
    if (task_.spec.command().has_output_table()) {
      ASSIGN_OR_RETURN(
          const std::unique_ptr<OutputStream> rows,
          MakeTableWriter(task_.spec.command().output_table(), fs_,
                          directory_.task_directory(), task_.id.task.index));
      setting.output = rows.get();
      RETURN_IF_ERROR(run.Run(setting));
      // The part stays empty. It only shows that the task has committed.
      return part->Close();
    }
    setting.output = part.get();
    setting.output_directory = fs_.NativePath(directory_.task_directory());
    return run.Run(setting);
  }

  const Assignment task_;
  FileSystem& fs_;
  const KeepAlive keep_alive_ =
      std::bind_front(&AttemptChannel::KeepAlive, &task_.channel);
  DirectoryCommitter directory_;
  std::optional<TableCommitter> table_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<TaskRunner>> MakeCommandRunner(
    const Assignment& assignment) {
  ASSIGN_OR_RETURN(FileSystem * fs,
                   assignment.job.file_systems().For(assignment.spec.output()));
  return std::make_unique<CommandRunner>(assignment, *fs);
}

}  // namespace jobtracker
