#include "catalog/table_format.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "catalog/columnar/properties.h"
#include "catalog/partitions/partition_filter.h"
#include "catalog/partitions/partition_name.h"
#include "catalog/text/conversion.h"
#include "splitmeta/hadoop_keys.h"

namespace jobtracker {
namespace {

// What the metastore calls a format. Indexed by v1::TableFormat.
struct FormatClasses {
  const char* name;
  const char* serde;
  const char* input_format;
  const char* output_format;
};
constexpr auto kFormats = std::to_array<FormatClasses>({
    {"text", "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe",
     "org.apache.hadoop.mapred.TextInputFormat",
     "org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat"},
    {"parquet", "org.apache.hadoop.hive.ql.io.parquet.serde.ParquetHiveSerDe",
     "org.apache.hadoop.hive.ql.io.parquet.MapredParquetInputFormat",
     "org.apache.hadoop.hive.ql.io.parquet.MapredParquetOutputFormat"},
    {"orc", "org.apache.hadoop.hive.ql.io.orc.OrcSerde",
     "org.apache.hadoop.hive.ql.io.orc.OrcInputFormat",
     "org.apache.hadoop.hive.ql.io.orc.OrcOutputFormat"},
});

std::string ParameterOf(const hive::Table& table, const std::string& key) {
  const auto found = table.parameters.find(key);
  return found == table.parameters.end() ? ""
                                         : absl::AsciiStrToLower(found->second);
}

absl::StatusOr<v1::TableFormat> FormatOfStorage(const hive::Storage& storage) {
  for (size_t i = 0; i < kFormats.size(); ++i) {
    if (storage.input_format == kFormats[i].input_format &&
        storage.serde.library == kFormats[i].serde) {
      return static_cast<v1::TableFormat>(i);
    }
  }
  return Invalid("its format is ", storage.input_format, " with ",
                 storage.serde.library,
                 "; only Parquet, ORC and text with LazySimpleSerDe are "
                 "supported");
}

absl::Status CheckIsConvertible(const hive::Table& table,
                                const std::vector<Field>& stored) {
  ASSIGN_OR_RETURN(const std::vector<Field> columns,
                   ParseTypes(ColumnsOf(table.storage.columns)));
  for (size_t i = 0; i < std::min(stored.size(), columns.size()); ++i) {
    if (IsConvertible(stored[i].type, columns[i].type)) continue;
    return Invalid("column ", columns[i].name, " is ", ToString(stored[i].type),
                   " there and ", ToString(columns[i].type),
                   " in the table, and that conversion is not supported");
  }
  return absl::OkStatus();
}

std::vector<hive::Column> ToThrift(const Columns& columns) {
  std::vector<hive::Column> result;
  for (const v1::TableColumn& column : columns) {
    result.emplace_back().name = column.name();
    result.back().type = column.type();
  }
  return result;
}

}  // namespace

const char* NameOf(v1::TableFormat format) { return kFormats.at(format).name; }

bool IsPropertyOf(v1::TableFormat format, absl::string_view key) {
  return format == v1::TABLE_FORMAT_TEXT ? IsTextProperty(key)
                                         : IsColumnarProperty(format, key);
}

std::string FullName(const hive::Table& table) {
  return absl::StrCat(table.database, ".", table.name);
}

Columns ColumnsOf(const std::vector<hive::Column>& columns) {
  Columns result;
  for (const hive::Column& column : columns) {
    v1::TableColumn& added = *result.Add();
    added.set_name(column.name);
    added.set_type(column.type);
  }
  return result;
}

absl::StatusOr<std::vector<Field>> PartitionKeysOf(const hive::Table& table) {
  ASSIGN_OR_RETURN(std::vector<Field> keys,
                   ParseTypes(ColumnsOf(table.partition_keys)));
  for (const Field& key : keys) {
    if (!key.type.is_scalar()) {
      return Invalid("the partition key ", key.name, " needs a plain type");
    }
  }
  return keys;
}

absl::Status CheckIsPlainFiles(const hive::Table& table) {
  if (table.type.ends_with("VIEW")) {
    return Invalid("it is a view, which has no files of its own");
  }
  if (ParameterOf(table, "transactional") == "true") {
    return Invalid("it is a transactional table, which is not supported");
  }
  if (const std::string provider =
          ParameterOf(table, "spark.sql.sources.provider");
      !provider.empty() && provider != "hive") {
    return Invalid("it is a Spark data-source table (", provider,
                   "), which is not supported");
  }
  for (const char* key : {"storage_handler", "table_type"}) {
    if (table.parameters.contains(key)) {
      return Invalid("its ", key, " is ", table.parameters.at(key),
                     ", which is not supported");
    }
  }
  return absl::OkStatus();
}

Parameters OverridesOf(const hive::Table& table,
                       const hive::Partition& partition) {
  Parameters overrides = partition.parameters;
  overrides.insert(partition.storage.serde.parameters.begin(),
                   partition.storage.serde.parameters.end());
  // These are not the SerDe's, and Hive looks for them in the table alone.
  std::erase_if(overrides, [](const auto& property) {
    return property.first.starts_with("skip.") ||
           property.first == keys::kRecordDelimiter;
  });
  // Release 0.1 wrote by the table's parameters, and did not note them here.
  if (partition.parameters.contains(kWriteIdParameter) &&
      !partition.parameters.contains(kExactSerDeParameter)) {
    for (const auto& [key, value] : table.parameters) overrides.erase(key);
  }
  return overrides;
}

absl::StatusOr<v1::TextLayout> LayoutOf(const hive::Table& table,
                                        const hive::Storage& storage,
                                        const Parameters& overrides) {
  RETURN_IF_ERROR(CheckIsPlainFiles(table));
  ASSIGN_OR_RETURN(const v1::TableFormat file_format, FormatOfStorage(storage));
  if (storage.location.empty()) return Invalid("it has no location");
  v1::TextLayout layout;
  layout.set_format(file_format);
  std::vector<hive::Column> columns = storage.columns;
  for (size_t i = 0; i < std::min(columns.size(), table.storage.columns.size());
       ++i) {
    columns[i].name = table.storage.columns[i].name;
  }
  *layout.mutable_columns() = ColumnsOf(columns);
  // As in Hive, each overrides the one before it.
  std::vector sources = {&table.storage.serde.parameters, &table.parameters};
  // A file of Parquet or ORC says itself how it was written.
  if (!IsColumnar(layout)) sources.push_back(&overrides);
  for (const Parameters* properties : sources) {
    for (const auto& [key, value] : *properties) {
      if (IsPropertyOf(file_format, key))
        (*layout.mutable_properties())[key] = value;
    }
  }
  if (IsColumnar(layout)) {
    RETURN_IF_ERROR(ParseTypes(ColumnsOf(table.storage.columns)).status());
    return layout;
  }
  ASSIGN_OR_RETURN(const TextFormat format, TextFormat::Parse(layout));
  RETURN_IF_ERROR(CheckIsConvertible(table, format.columns));
  return layout;
}

RecordFormat RowFormatOf(const TextFormat& format) {
  if (!format.only_line_feeds_end_rows) return {};
  return {.kind = RecordFormat::Kind::kDelimited, .delimiter = "\n"};
}

absl::StatusOr<const v1::TableInput::Partition*> PartitionOfSplit(
    const v1::TableInput& table, int32_t split) {
  auto partition = std::upper_bound(
      table.partitions().begin(), table.partitions().end(), split,
      [](int32_t number, const v1::TableInput::Partition& next) {
        return number < next.first_split();
      });
  if (partition == table.partitions().begin() || (--partition)->layout() < 0 ||
      partition->layout() >= table.layouts_size()) {
    return Invalid("the split is of no partition");
  }
  return &*partition;
}

absl::StatusOr<v1::TextLayout> WritableLayoutOf(const hive::Table& table,
                                                const hive::Storage& storage,
                                                const Parameters& overrides) {
  ASSIGN_OR_RETURN(v1::TextLayout layout, LayoutOf(table, storage, overrides));
  if (!storage.bucket_columns.empty() || !storage.sort_keys.empty()) {
    return Invalid("writing a bucketed or sorted table is not supported");
  }
  if (IsColumnar(layout)) {
    RETURN_IF_ERROR(CodecOf(layout).status());
    return layout;
  }
  ASSIGN_OR_RETURN(const TextFormat format, TextFormat::Parse(layout));
  if (storage.compressed) {
    return Invalid(
        "writing a table that is marked as compressed is not supported");
  }
  if (format.header_lines + int64_t{format.footer_lines} > 0) {
    return Invalid(
        "its readers skip each file's header or footer lines, so rows written "
        "to it would be lost");
  }
  return layout;
}

hive::Partition NewPartition(const hive::Table& table,
                             std::vector<std::string> values,
                             const std::string& location) {
  hive::Partition partition;
  partition.database = table.database;
  partition.table = table.name;
  partition.values = std::move(values);
  partition.storage = table.storage;
  partition.storage.__set_location(location);
  return partition;
}

hive::Table NewTable(const TableName& name, const v1::TextLayout& layout,
                     const Columns& partition_keys) {
  hive::Table table;
  table.database = name.database;
  table.name = name.table;
  table.type = "EXTERNAL_TABLE";
  table.parameters = {{"EXTERNAL", "TRUE"}};
  table.partition_keys = ToThrift(partition_keys);
  hive::Storage& storage = table.storage;
  storage.columns = ToThrift(layout.columns());
  const FormatClasses& classes = kFormats.at(layout.format());
  storage.input_format = classes.input_format;
  storage.output_format = classes.output_format;
  storage.buckets = -1;
  storage.serde.library = classes.serde;
  std::map<std::string, std::string>& properties = storage.serde.parameters;
  properties = {layout.properties().begin(), layout.properties().end()};
  properties.emplace("serialization.format", "1");
  for (const size_t given : {0, 1}) {
    if (const auto found = properties.find(kCollectionDelimiterKeys[given]);
        found != properties.end()) {
      properties.emplace(kCollectionDelimiterKeys[1 - given], found->second);
    }
  }
  return table;
}

absl::StatusOr<std::map<std::string, hive::Partition>> FindPartitions(
    Metastore& metastore, const hive::Table& table, absl::string_view filter) {
  ASSIGN_OR_RETURN(const std::vector<Field> keys, PartitionKeysOf(table));
  ASSIGN_OR_RETURN(const PartitionFilter takes,
                   Annotate("the filter", ParsePartitionFilter(filter, keys)));
  std::map<std::string, hive::Partition> found;
  if (keys.empty()) return found;
  ASSIGN_OR_RETURN(std::vector<std::string> names,
                   metastore.ListPartitions(table));
  std::erase_if(names, [&](const std::string& name) {
    std::vector<std::string> values = PartitionValues(name);
    values.resize(keys.size());
    return !takes(values);
  });
  ASSIGN_OR_RETURN(std::vector<hive::Partition> partitions,
                   metastore.GetPartitions(table, names));
  if (partitions.size() < names.size()) {
    return absl::AbortedError(absl::StrCat(
        "the metastore lists ", names.size(), " partitions but gives only ",
        partitions.size(), "; are some being dropped?"));
  }
  for (hive::Partition& partition : partitions) {
    const std::string name = PartitionName(keys, partition.values);
    found[name] = std::move(partition);
  }
  return found;
}

}  // namespace jobtracker
