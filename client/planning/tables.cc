#include "client/planning/tables.h"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <set>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/secrets.h"
#include "base/status.h"
#include "base/text.h"
#include "catalog/partitions/partition_directories.h"
#include "catalog/partitions/partition_name.h"
#include "catalog/publisher.h"
#include "catalog/table_format.h"
#include "client/hive_conf.h"
#include "client/planning/columnar_files.h"
#include "client/planning/input_files.h"
#include "client/planning/input_plan.h"
#include "google/protobuf/util/message_differencer.h"
#include "splitmeta/hadoop_keys.h"

namespace jobtracker {
namespace {

class TablePlanner {
 public:
  TablePlanner(const hive::Table& table, FileSystems& file_systems,
               const InputRequest& input, SplitSizes sizes)
      : table_(table),
        file_systems_(file_systems),
        input_(input),
        sizes_(sizes) {
    *plan_.input.mutable_columns() = ColumnsOf(table.storage.columns);
    *plan_.input.mutable_partition_keys() = ColumnsOf(table.partition_keys);
  }

  absl::Status Add(const hive::Storage& storage,
                   const std::vector<std::string>& values,
                   const Parameters& overrides) {
    ASSIGN_OR_RETURN(v1::TextLayout layout,
                     LayoutOf(table_, storage, overrides));
    std::optional<TextFormat> text;
    if (!IsColumnar(layout)) {
      ASSIGN_OR_RETURN(text, CompleteTextLayout(layout));
    }
    ASSIGN_OR_RETURN(const bool is_missing, IsMissing(storage.location));
    if (is_missing) {
      missing_.push_back(storage.location);
      return absl::OkStatus();
    }
    ASSIGN_OR_RETURN(std::vector<InputFile> files,
                     ListFiles(storage.location, !values.empty()));
    if (text) {
      FindFormats(file_systems_, {}, files);
      RETURN_IF_ERROR(CheckFormats(files, *text));
    } else if (input_.will_be_read) {
      row_groups_.Find(files, layout.format());
    }
    for (InputFile& file : files) {
      file.may_be_cut_anywhere = text && text->is_splittable();
    }
    ASSIGN_OR_RETURN(std::vector<PlannedSplit> splits,
                     PlanSplits(files, sizes_));
    if (splits.empty()) return absl::OkStatus();
    // Footers and longer headers are counted from the ends of a task's input,
    // so that must be one file.
    if (input_.combine.size > 0 && (!text || text->is_splittable())) {
      splits = CombineSplits(std::move(splits), input_.combine);
    }

    // Consecutive partitions mostly have the same layout, which is then stored
    // once.
    auto& layouts = *plan_.input.mutable_layouts();
    if (layouts.empty() || !google::protobuf::util::MessageDifferencer::Equals(
                               *layouts.rbegin(), layout)) {
      *layouts.Add() = layout;
    }
    for (int i = 0;
         i < std::min(layout.columns_size(), plan_.input.columns_size()); ++i) {
      plan_.converts_types |=
          layout.columns(i).type() != plan_.input.columns(i).type();
    }
    v1::TableInput::Partition& partition = *plan_.input.add_partitions();
    partition.mutable_values()->Add(values.begin(), values.end());
    partition.set_layout(layouts.size() - 1);
    partition.set_first_split(static_cast<int32_t>(plan_.splits.size()));
    std::ranges::move(splits, std::back_inserter(plan_.splits));
    return absl::OkStatus();
  }

  TablePlan Finish() && {
    if (!missing_.empty()) {
      input_.warn(absl::StrCat(
          FullName(table_), ": ", missing_.front(),
          " does not exist, and is read as empty",
          missing_.size() == 1
              ? ""
              : "; the same goes for " +
                    Plural(std::ssize(missing_) - 1, "more partition")));
    }
    return std::move(plan_);
  }

 private:
  absl::StatusOr<TextFormat> CompleteTextLayout(v1::TextLayout& layout) {
    // As in Hive, the table's own overrides the job's.
    if (!input_.records.delimiter.empty()) {
      layout.mutable_properties()->insert(
          {std::string(keys::kRecordDelimiter), input_.records.delimiter});
    }
    ASSIGN_OR_RETURN(TextFormat format, TextFormat::Parse(layout));
    for (const std::string& problem : FindMisleadingProperties(layout)) {
      if (problems_.insert(problem).second) {
        input_.warn(absl::StrCat(FullName(table_), ": ", problem));
      }
    }
    return format;
  }

  // Hive takes a missing directory for an empty one. But a local path is also
  // missing if this machine does not have the disk, and then the rows are not
  // gone. So that is an error, unless the directory around it is to be seen.
  absl::StatusOr<bool> IsMissing(const std::string& location) {
    ASSIGN_OR_RETURN(FileSystem * fs, file_systems_.For(location));
    ASSIGN_OR_RETURN(const bool exists, fs->Exists(location));
    if (exists || !Path(location).is_local()) return !exists;
    const std::string& root = table_.storage.location;
    const bool is_in_table =
        MayLieWithin(location, root) && !MayLieWithin(root, location);
    const absl::StatusOr<std::vector<std::string>> around =
        fs->List(is_in_table ? root : ParentOf(fs->Qualify(location)));
    // Where a disk is not mounted, there is an empty directory.
    if (around.ok() && (is_in_table || !around->empty())) return true;
    return absl::NotFoundError(absl::StrCat(
        location,
        " does not exist, nor does anything around it; if its disk is mounted "
        "here and it is meant to be empty, make the directory"));
  }

  // The location must exist, or ListInputFiles would treat it as a glob.
  absl::StatusOr<std::vector<InputFile>> ListFiles(const std::string& location,
                                                   bool is_partition) {
    ASSIGN_OR_RETURN(FileSystem * fs, file_systems_.For(location));
    const size_t location_size = fs->Qualify(location).size();
    // Hive reads a partition that a failed job has left its traces in, and a
    // user has no other way to name the files.
    ASSIGN_OR_RETURN(std::vector<InputFile> files,
                     ListInputFiles(file_systems_, {&location, 1},
                                    {.recursive = true,
                                     .takes_unfinished_output = true,
                                     .threads = kFilesAtOnce},
                                    input_.warn));
    for (const InputFile& file : files) {
      if (is_partition &&
          absl::StrContains(absl::ClippedSubstr(file.path, location_size),
                            "/" + table_.partition_keys.front().name + "=")) {
        return Invalid("its location holds another partition's file, ",
                       file.path);
      }
    }
    return files;
  }

  static absl::Status CheckFormats(const std::vector<InputFile>& files,
                                   const TextFormat& text) {
    for (const InputFile& file : files) {
      const FileFormat* format = file.identity.value_or(FileIdentity()).format;
      if (format == nullptr) continue;
      if (format->kind == FileFormat::Kind::kNotLines) {
        return Invalid(file.path, " is ", format->name,
                       ", and not text that can be read");
      }
      if (!text.charset.empty() &&
          (format->codec == Codec::kUtf16 || format->codec == Codec::kUtf32)) {
        return Invalid(file.path, " is ", format->name,
                       ", but serialization.encoding is ", text.charset);
      }
    }
    return absl::OkStatus();
  }

  const hive::Table& table_;
  FileSystems& file_systems_;
  const InputRequest& input_;
  const SplitSizes sizes_;
  RowGroupFinder row_groups_{file_systems_, sizes_};
  std::set<std::string> problems_;
  std::vector<std::string> missing_;  // Locations.
  TablePlan plan_;
};

absl::StatusOr<TablePlan> PlanPartitions(Metastore& metastore,
                                         const hive::Table& table,
                                         const std::string& filter,
                                         TablePlanner planner) {
  RETURN_IF_ERROR(LayoutOf(table, table.storage).status());
  ASSIGN_OR_RETURN(const auto partitions,
                   FindPartitions(metastore, table, filter));
  if (table.partition_keys.empty()) {
    RETURN_IF_ERROR(planner.Add(table.storage, {}, {}));
  }
  for (const auto& [name, partition] : partitions) {
    RETURN_IF_ERROR(Annotate("partition " + name,
                             planner.Add(partition.storage, partition.values,
                                         OverridesOf(table, partition))));
  }
  TablePlan plan = std::move(planner).Finish();
  if (std::ranges::count(plan.input.layouts(), v1::TABLE_FORMAT_ORC,
                         &v1::TextLayout::format) > 0) {
    ASSIGN_OR_RETURN(const std::string version, metastore.GetVersion());
    constexpr int kFirstHiveByPosition = 4;
    plan.input.set_matches_orc_by_position(std::atoi(version.c_str()) >=
                                           kFirstHiveByPosition);
  }
  return plan;
}

absl::Status DescribeOutput(const hive::Table& table,
                            const TableRequest& request,
                            FileSystems& file_systems,
                            v1::TableOutput& output) {
  ASSIGN_OR_RETURN(*output.mutable_layout(),
                   WritableLayoutOf(table, table.storage));
  ASSIGN_OR_RETURN(FileSystem * fs, file_systems.For(table.storage.location));
  output.set_location(fs->Qualify(table.storage.location));
  RETURN_IF_ERROR(fs->CheckOutputIsAllowed(output.location()));
  *output.mutable_partition_keys() = ColumnsOf(table.partition_keys);
  ASSIGN_OR_RETURN(const std::vector<Field> keys, PartitionKeysOf(table));
  ASSIGN_OR_RETURN(const GivenValues given,
                   ParseNewValues(keys, request.partition));
  for (const auto& [key, value] : given)
    (*output.mutable_static_values())[keys[key].name] = value;
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<TablePlan> PlanTableInput(const TableRequest& request,
                                         FileSystems& file_systems,
                                         const InputRequest& input,
                                         const JobConf& conf) {
  ASSIGN_OR_RETURN(const SplitSizes sizes, SplitSizesFor(input, conf));
  ASSIGN_OR_RETURN(const TableName name, TableName::Parse(request.input));
  ASSIGN_OR_RETURN(const auto metastore, OpenMetastore(request.metastore));
  ASSIGN_OR_RETURN(const hive::Table table, metastore->GetTable(name));
  return Annotate("cannot read " + FullName(table),
                  PlanPartitions(*metastore, table, request.filter,
                                 {table, file_systems, input, sizes}));
}

absl::StatusOr<v1::TableOutput> PlanTableOutput(const TableRequest& request,
                                                FileSystems& file_systems) {
  ASSIGN_OR_RETURN(const TableName name, TableName::Parse(request.output));
  ASSIGN_OR_RETURN(const MetastoreAccess access,
                   ReadHiveConf(request.metastore));
  ASSIGN_OR_RETURN(const auto metastore, Metastore::Open(access));
  ASSIGN_OR_RETURN(const hive::Table table, metastore->GetTable(name));
  v1::TableOutput output;
  output.set_metastore(access.address);
  output.set_metastore_principal(access.principal);
  output.set_user(access.user);
  output.set_table(FullName(table));
  // With the time first, a partition's files sort in the order in which they
  // were written.
  output.set_write_id(
      absl::FormatTime("%Y%m%d%H%M%E3S-", absl::Now(), absl::UTCTimeZone())
          .erase(14, 1) +
      RandomToken().substr(0, 12));
  RETURN_IF_ERROR(
      Annotate("cannot write " + output.table(),
               DescribeOutput(table, request, file_systems, output)));
  ASSIGN_OR_RETURN(Publisher publisher, Publisher::Open(output, file_systems));
  RETURN_IF_ERROR(publisher.CheckBeforeWriting());
  return output;
}

}  // namespace jobtracker
