#include "client/planning/tables.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "base/secrets.h"
#include "base/status.h"
#include "base/text.h"
#include "catalog/partitions/partition_name.h"
#include "catalog/publisher.h"
#include "catalog/table_format.h"
#include "client/hadoop_conf.h"
#include "client/planning/input_files.h"
#include "google/protobuf/util/message_differencer.h"

namespace jobtracker {
namespace {

class TablePlanner {
 public:
  TablePlanner(const hive::Table& table, FileSystems& file_systems,
               SplitSizes sizes)
      : table_(table), file_systems_(file_systems), sizes_(sizes) {
    *plan_.input.mutable_columns() = ColumnsOf(table.storage.columns);
    *plan_.input.mutable_partition_keys() = ColumnsOf(table.partition_keys);
  }

  absl::Status Add(const hive::Storage& storage,
                   const std::vector<std::string>& values) {
    ASSIGN_OR_RETURN(const v1::TextLayout layout, LayoutOf(table_, storage));
    ASSIGN_OR_RETURN(const TextFormat format, TextFormat::Parse(layout));
    // Check that the location exists, or ListInputFiles would treat it as a
    // glob.
    ASSIGN_OR_RETURN(FileSystem * fs, file_systems_.For(storage.location));
    RETURN_IF_ERROR(fs->Stat(storage.location).status());
    const size_t location_size = fs->Qualify(storage.location).size();
    ASSIGN_OR_RETURN(const std::vector<InputFile> files,
                     ListInputFiles(file_systems_, {&storage.location, 1},
                                    {.recursive = true}));
    for (const InputFile& file : files) {
      if (!values.empty() &&
          absl::StrContains(absl::ClippedSubstr(file.path, location_size),
                            "/" + table_.partition_keys.front().name + "=")) {
        return Invalid("its location holds another partition's file, ",
                       file.path);
      }
      const Compression compression = CompressionOf(file.path);
      if (compression == Compression::kSnappy ||
          compression == Compression::kLz4 || LooksBinary(file.path)) {
        return Invalid(file.path,
                       " is not text that can be read: plain, gzip, deflate, "
                       "bzip2 or zstd");
      }
    }
    ASSIGN_OR_RETURN(std::vector<PlannedSplit> splits,
                     PlanSplits(files, format.is_splittable()
                                           ? sizes_
                                           : SplitSizes{INT64_MAX, INT64_MAX}));
    if (splits.empty()) return absl::OkStatus();

    // Consecutive partitions mostly have the same layout, which is then stored
    // once.
    auto& layouts = *plan_.input.mutable_layouts();
    if (layouts.empty() || !google::protobuf::util::MessageDifferencer::Equals(
                               *layouts.rbegin(), layout)) {
      *layouts.Add() = layout;
    }
    v1::TableInput::Partition& partition = *plan_.input.add_partitions();
    partition.mutable_values()->Add(values.begin(), values.end());
    partition.set_layout(layouts.size() - 1);
    partition.set_first_split(static_cast<int32_t>(plan_.splits.size()));
    std::ranges::move(splits, std::back_inserter(plan_.splits));
    return absl::OkStatus();
  }

  TablePlan Finish() && { return std::move(plan_); }

 private:
  const hive::Table& table_;
  FileSystems& file_systems_;
  const SplitSizes sizes_;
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
    RETURN_IF_ERROR(planner.Add(table.storage, {}));
  }
  for (const auto& [name, partition] : partitions) {
    RETURN_IF_ERROR(Annotate("partition " + name,
                             planner.Add(partition.storage, partition.values)));
  }
  return std::move(planner).Finish();
}

absl::Status DescribeOutput(const hive::Table& table,
                            const TableRequest& request,
                            FileSystems& file_systems,
                            v1::TableOutput& output) {
  ASSIGN_OR_RETURN(*output.mutable_layout(),
                   WritableLayoutOf(table, table.storage));
  ASSIGN_OR_RETURN(FileSystem * fs, file_systems.For(table.storage.location));
  output.set_location(fs->Qualify(table.storage.location));
  *output.mutable_partition_keys() = ColumnsOf(table.partition_keys);
  ASSIGN_OR_RETURN(const std::vector<Field> keys, PartitionKeysOf(table));
  for (const std::string& given : request.partition) {
    const auto [name, text] = std::pair<std::string, std::string>(
        absl::StrSplit(given, absl::MaxSplits('=', 1)));
    const std::optional<size_t> key =
        FindField(keys, absl::StripAsciiWhitespace(name));
    if (!key) return Invalid("it has no partition key '", name, "'");
    if (text.empty() || ToValidUtf8(text) != text) {
      return Invalid("--partition ", name, " needs a value, in UTF-8");
    }
    for (const Field& other : keys) {
      if (absl::StrContains(text, "," + other.name + "=")) {
        return Invalid("give --partition once for each key");
      }
    }
    ASSIGN_OR_RETURN(
        const std::string value,
        text == kNullPartition
            ? text
            : Annotate(name, CheckPartitionValue(keys[*key].type, text)));
    if (!output.mutable_static_values()
             ->insert({keys[*key].name, value})
             .second) {
      return Invalid("--partition ", name, " is given twice");
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<TablePlan> PlanTableInput(const TableRequest& request,
                                         FileSystems& file_systems,
                                         SplitSizes sizes) {
  ASSIGN_OR_RETURN(const TableName name, TableName::Parse(request.input));
  ASSIGN_OR_RETURN(const auto metastore,
                   Metastore::Open(request.metastore, HadoopUser()));
  ASSIGN_OR_RETURN(const hive::Table table, metastore->GetTable(name));
  return Annotate("cannot read " + FullName(table),
                  PlanPartitions(*metastore, table, request.filter,
                                 {table, file_systems, sizes}));
}

absl::StatusOr<v1::TableOutput> PlanTableOutput(const TableRequest& request,
                                                FileSystems& file_systems) {
  ASSIGN_OR_RETURN(const TableName name, TableName::Parse(request.output));
  ASSIGN_OR_RETURN(const auto metastore,
                   Metastore::Open(request.metastore, HadoopUser()));
  ASSIGN_OR_RETURN(const hive::Table table, metastore->GetTable(name));
  v1::TableOutput output;
  output.set_metastore(request.metastore);
  output.set_user(HadoopUser());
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
