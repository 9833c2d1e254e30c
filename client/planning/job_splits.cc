#include "client/planning/job_splits.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "base/limits.h"
#include "base/status.h"
#include "base/text.h"
#include "catalog/columnar/projection.h"
#include "catalog/record_members.h"
#include "catalog/table_format.h"
#include "client/command_job.h"
#include "client/planning/columnar_files.h"
#include "client/planning/format_check.h"
#include "client/planning/input_needs.h"
#include "client/planning/input_plan.h"
#include "client/planning/node_job.h"
#include "client/planning/overwrite_guard.h"
#include "proto/runners.h"
#include "splitmeta/hadoop_keys.h"
#include "storage/disk/sequential_file.h"

namespace jobtracker {
namespace {

using Command = v1::CommandJob;

// Whether a worker of release 0.1 would overlook something that it asks for.
bool NeedsRecordsRunner(const Command& command) {
  std::vector<const google::protobuf::FieldDescriptor*> set_fields;
  Command::GetReflection()->ListFields(command, &set_fields);
  return command.stdin_mode() == Command::STDIN_RAW ||
         std::ranges::any_of(set_fields, [](const auto* field) {
           return field->number() >= Command::kRecordsFieldNumber;
         });
}

bool NamesInputVariable(absl::string_view code) {
  return absl::StrContains(code, "map_input_") ||
         absl::StrContains(code, "jobtracker_input_");
}

// A task with many files has no variable that names its file.
absl::Status CheckMapperCanCombine(const JobRequest& request,
                                   const WarningSink& warn) {
  constexpr size_t kLargestScript = 1 << 20;
  constexpr const char* kProblem =
      " uses a variable that names the task's file, and with --combine a task "
      "has many files and no such variable";
  if (NamesInputVariable(request.command.mapper())) {
    return Invalid("the mapper", kProblem);
  }
  for (const std::string& path : request.files) {
    if (NamesInputVariable(
            LocalFileSystem().ReadAll(path, kLargestScript).value_or(""))) {
      warn(path + kProblem);
    }
  }
  return absl::OkStatus();
}

absl::Status CheckIsWholeFile(const FileRange& range) {
  const bool is_short =
      std::ranges::any_of(range.copies, [&](const auto& copy) {
        return copy.identity && copy.identity->length > range.length;
      });
  if (range.start == 0 && !is_short) return absl::OkStatus();
  return Invalid(
      "--stdin raw reads whole files, and a split has only a part of ",
      range.path);
}

class SplitAdder {
 public:
  SplitAdder(const JobRequest& request, const JobConf& conf, InputRequest input,
             PreparedJob& job)
      : request_(request),
        conf_(conf),
        input_(std::move(input)),
        job_(job),
        formats_(*job.file_systems, input_.records.ends_in_nul()),
        needs_(command().stdin_mode()) {}

  absl::Status Run() {
    RETURN_IF_ERROR(AddAnySplits());
    RETURN_IF_ERROR(formats_.Finish(input_.warn));
    if (!command().reads_table()) RETURN_IF_ERROR(CheckColumnarFiles());
    WarnOfIdleSettings();
    if (request_.pin && !without_hosts_.empty()) {
      return Invalid("--pin needs input that has hosts, and ", without_hosts_,
                     " has none; use node://, HDFS or a manifest's \"hosts\"");
    }
    job_.spec.set_pin_maps(request_.pin);
    // An older worker would leave the statistics of what the job adds to.
    const v1::TableOutput& table = command().output_table();
    needs_new_worker_ |= command().has_output_table() &&
                         table.static_values().size() ==
                             static_cast<size_t>(table.partition_keys_size());
    if (needs_new_worker_ || formats_.needs_new_worker() ||
        NeedsRecordsRunner(command())) {
      job_.spec.set_runner(kRecordsRunner);
    }
    node_job_.AddTo(job_.spec);
    needs_.AddTo(job_.spec,
                 formats_.are_all_plain() && !formats_.may_have_orc());
    if (reads_columnar_ || IsColumnar(table.layout())) {
      job_.spec.set_runner(kColumnarRunner);
    }
    return absl::OkStatus();
  }

 private:
  const Command& command() const { return job_.spec.command(); }
  bool reads_records() const {
    return input_.will_be_read &&
           command().stdin_mode() == Command::STDIN_LINES;
  }

  absl::Status CheckColumnarFiles() {
    const ColumnNames& names = command().columns();
    if (!names.empty() && !formats_.first_with_lines().empty()) {
      return HasNoColumnsError(formats_.first_with_lines());
    }
    const auto& first = formats_.first_columnar();
    reads_columnar_ = first || !names.empty();
    if (!first) return absl::OkStatus();
    const auto& [range, format] = *first;
    if (command().has_records() || command().header() != Command::HEADER_NONE) {
      return HasNoLinesError(range.path);
    }
    return CheckColumns(*job_.file_systems, range, format, ProjectionOf(names),
                        input_.warn);
  }

  // Only the first file of Parquet or ORC is looked at. It is mostly the
  // oldest.
  absl::Status CheckTableColumns(const TablePlan& plan) {
    ASSIGN_OR_RETURN(const std::vector<RecordMember> members,
                     MembersOf(plan.input, {}, command().columns()));
    for (const v1::TableInput::Partition& partition : plan.input.partitions()) {
      const v1::TextLayout& layout = plan.input.layouts(partition.layout());
      if (!IsColumnar(layout) || !reads_records()) continue;
      reads_columnar_ = true;
      return CheckColumns(
          *job_.file_systems, plan.splits[partition.first_split()].range,
          layout.format(), ProjectionOf(plan.input, layout, members),
          input_.warn);
    }
    return absl::OkStatus();
  }

  absl::Status AddAnySplits() {
    if (request_.range || !request_.each.empty()) return AddItems();
    if (!request_.tables.input.empty()) return AddTableSplits();
    return request_.staging_dir.empty() ? AddPlannedSplits()
                                        : AddStagedSplits();
  }

  absl::Status AddItems() {
    needs_new_worker_ = true;
    needs_.AddSplit(SplitKind::kItem);
    if (command().has_records()) {
      return conf_.Reject(keys::kRecordDelimiter,
                          "does not go with --range or --each");
    }
    if (request_.range) {
      job_.splits = PlanNumbers(*request_.range);
      return absl::OkStatus();
    }
    ASSIGN_OR_RETURN(auto file, OpenItems());
    ASSIGN_OR_RETURN(job_.splits, PlanLines(std::move(file), request_.each));
    return absl::OkStatus();
  }

  absl::StatusOr<std::unique_ptr<InputStream>> OpenItems() {
    if (input_.piped_text) return OpenBytes(*input_.piped_text);
    ASSIGN_OR_RETURN(FileSystem * fs, job_.file_systems->For(request_.each));
    return Path(request_.each).is_local()
               ? OpenSequentialFile(fs->NativePath(request_.each))
               : fs->Open(request_.each, 0);
  }

  absl::Status AddTableSplits() {
    ASSIGN_OR_RETURN(
        TablePlan plan,
        PlanTableInput(request_.tables, *job_.file_systems, input_, conf_));
    job_.table_input = plan.input.SerializeAsString();
    job_.spec.add_files()->set_name(kTableInputFile);
    job_.spec.mutable_command()->set_reads_table(true);
    job_.spec.set_runner(kTableRunner);
    needs_new_worker_ |= plan.converts_types;
    RETURN_IF_ERROR(CheckTableColumns(plan));
    for (const v1::TextLayout& layout : plan.input.layouts()) {
      needs_new_worker_ |=
          layout.properties().contains(std::string(keys::kRecordDelimiter));
    }
    return Encode(plan.splits);
  }

  absl::Status AddPlannedSplits() {
    ASSIGN_OR_RETURN(std::vector<PlannedSplit> splits,
                     PlanInput(*job_.file_systems, input_, conf_));
    RETURN_IF_ERROR(Encode(splits));
    if (!input_.manifest.empty()) return absl::OkStatus();
    if (input_.records.needs_scan()) {
      job_.spec.mutable_command()->set_splits_are_aligned(true);
    }
    job_.splits_can_be_cut = reads_records() && formats_.are_all_plain() &&
                             !input_.records.needs_scan() &&
                             !input_.whole_files;
    if (!input_.will_be_read && input_.split_size == 0) WarnOfCutFile(splits);
    return absl::OkStatus();
  }

  absl::Status AddStagedSplits() {
    ASSIGN_OR_RETURN(job_.splits, ReadStagingDirectory(*job_.file_systems,
                                                       request_.staging_dir));
    // Another program wrote these files, and the tracker never decodes
    // job.split. Without this check, damage would show only when a task fails.
    absl::Status status;
    const auto note = [&](const TaskSplitMetaInfo& meta, const auto&,
                          const InputSplit& split) {
      if (meta.locations.empty() && meta.input_data_length > 0) {
        without_hosts_ = Describe(split);
      }
      needs_.AddSplit(split.kind());
      for (const FileRange& range : split.ranges) {
        status.Update(NoteInput(range));
      }
    };
    RETURN_IF_ERROR(ForEachSplit(job_.splits, request_.staging_dir, note));
    return status;
  }

  absl::Status Encode(std::vector<PlannedSplit>& splits) {
    for (const PlannedSplit& split : splits) {
      // An empty file in HDFS has no blocks, and so no hosts.
      if (split.hosts.empty() && split.length() > 0) {
        without_hosts_ = split.range.path;
      }
      needs_.AddSplit(split.more_ranges.empty() ? SplitKind::kFile
                                                : SplitKind::kCombineFile);
      RETURN_IF_ERROR(NoteInput(split.range));
      for (const FileRange& range : split.more_ranges) {
        RETURN_IF_ERROR(NoteInput(range));
      }
    }
    if (reads_records()) WarnOfTinySplits(splits);
    if (request_.dry_run) DropIdentities(splits);
    ASSIGN_OR_RETURN(job_.splits, EncodeSplits(splits, conf_));
    return absl::OkStatus();
  }

  // For a file that workers will read, this also makes sure that the job
  // carries the settings for its file system.
  absl::Status NoteInput(const FileRange& range) {
    RETURN_IF_ERROR(overwrite_guard_.Check(range.path));
    node_job_.AddInput(range.path);
    needs_.AddRange(range);
    if (!input_.will_be_read) return absl::OkStatus();
    job_.file_systems->LoadSettingsFor(range.path);
    return reads_records() ? formats_.Add(range) : CheckIsWholeFile(range);
  }

  // A command that opens its file itself may not know that it was cut.
  void WarnOfCutFile(const std::vector<PlannedSplit>& splits) const {
    for (const PlannedSplit& split : splits) {
      if (split.range.start == 0 || !Path(split.range.path).is_node()) continue;
      input_.warn(split.range.path +
                  " is cut into several splits, and the command runs for each; "
                  "if it reads the whole file, add --whole-files");
      return;
    }
  }

  void WarnOfTinySplits(const std::vector<PlannedSplit>& splits) const {
    constexpr int64_t kManySplits = 500;
    constexpr int64_t kTinyBytes = 256 << 10;
    const int64_t count = std::ssize(splits);
    if (count < kManySplits || input_.whole_files) return;
    int64_t bytes = 0;
    int64_t cuts = 0;
    for (const PlannedSplit& split : splits) {
      bytes = SaturatingAdd(bytes, split.length());
      cuts += split.range.start > 0 ? 1 : 0;
    }
    if (bytes / count >= kTinyBytes) return;
    input_.warn(absl::StrCat(
        count, " tasks read ", FormatSize(bytes / count),
        " each, so starting them may take longer than their work; try ",
        cuts > count / 2 && input_.manifest.empty() ? "--split-size 64M"
                                                    : "--combine 64M"));
  }

  void WarnOfIdleSettings() const {
    if (request_.is_java()) return;
    const auto warn_if_set = [this](keys::Key key) {
      if (conf_.Get(key).value_or("").empty()) return;
      input_.warn(absl::StrCat(key, " has no effect on this job's splits"));
    };
    if (input_.paths.empty() || !input_.will_be_read) warn_if_set(keys::kMaps);
    if (input_.paths.empty() && !command().reads_table()) {
      warn_if_set(keys::kMinSplitSize);
      warn_if_set(keys::kMaxSplitSize);
    }
    if (!input_.will_be_read && command().header() != Command::HEADER_NONE) {
      input_.warn("--header has no effect with --stdin none");
    }
  }

  const JobRequest& request_;
  const JobConf& conf_;
  const InputRequest input_;
  PreparedJob& job_;
  FormatCheck formats_;
  InputNeeds needs_;
  NodeJob node_job_;
  OverwriteGuard overwrite_guard_{job_.spec};
  // Names a split that has no hosts, if there is one.
  std::string without_hosts_;
  bool needs_new_worker_ = false;
  bool reads_columnar_ = false;
};

}  // namespace

absl::Status CheckInputFlags(const JobRequest& request, PreparedJob& job) {
  OverwriteGuard guard(job.spec);
  for (const std::string& path : request.input.paths) {
    RETURN_IF_ERROR(guard.Check(path));
  }
  for (const std::string& path : request.files) {
    RETURN_IF_ERROR(guard.Check(path));
  }
  if (!request.list_file().empty() && !IsPipe(request.list_file())) {
    RETURN_IF_ERROR(guard.Check(request.list_file()));
  }
  if (request.input.combine.size == 0) return absl::OkStatus();
  job.spec.mutable_command()->set_combines_files(true);
  return CheckMapperCanCombine(request, job.warning_sink());
}

absl::Status AddSplits(const JobRequest& request, const JobConf& conf,
                       RackFinder rack_of, PreparedJob& job) {
  const Command& command = job.spec.command();
  InputRequest input = request.input;
  ASSIGN_OR_RETURN(input.records, RecordFormatOf(command));
  input.will_be_read =
      !request.is_java() && command.stdin_mode() != Command::STDIN_NONE;
  input.whole_files |= command.stdin_mode() == Command::STDIN_RAW;
  input.combine.may_mix_hosts = !request.pin;
  input.combine.rack_of = std::move(rack_of);
  input.warn = job.warning_sink();
  return SplitAdder(request, conf, std::move(input), job).Run();
}

}  // namespace jobtracker
