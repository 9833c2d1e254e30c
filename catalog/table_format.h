// What the metastore's description of a table means for reading and writing it.

#ifndef CATALOG_TABLE_FORMAT_H_
#define CATALOG_TABLE_FORMAT_H_

#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "catalog/metastore.h"
#include "catalog/text/text_format.h"
#include "storage/records/record_scanner.h"

namespace jobtracker {

// The shipped file that holds a job's TableInput.
inline constexpr const char* kTableInputFile = ".table";

// The parameters of a partition that we have written: the write's ID, and a
// mark that its SerDe's properties are those of its files. Release 0.1 set only
// the first.
inline constexpr const char* kWriteIdParameter = "jobtracker.write.id";
inline constexpr const char* kExactSerDeParameter = "jobtracker.exact.serde";

// "text", "parquet" or "orc".
const char* NameOf(v1::TableFormat format);
inline bool IsColumnar(const v1::TextLayout& layout) {
  return layout.format() != v1::TABLE_FORMAT_TEXT;
}
// Whether a property of a table affects its files in this format.
bool IsPropertyOf(v1::TableFormat format, absl::string_view key);

// Returns DB.TABLE.
std::string FullName(const hive::Table& table);

Columns ColumnsOf(const std::vector<hive::Column>& columns);
absl::StatusOr<std::vector<Field>> PartitionKeysOf(const hive::Table& table);

// Fails unless the table is just directories of files, in whatever format.
absl::Status CheckIsPlainFiles(const hive::Table& table);

using Parameters = std::map<std::string, std::string>;

// The properties of a partition that override its table's.
Parameters OverridesOf(const hive::Table& table,
                       const hive::Partition& partition);

// How to read the files of `storage`, which is the table's, or a partition's
// with its OverridesOf. An error says why they cannot be read, or would be
// misread.
//
// Hive matches a partition's columns with the table's by position. So the
// layout has the partition's types, under the names that the table has now.
// Parquet and ORC are read by the columns that each file has instead.
absl::StatusOr<v1::TextLayout> LayoutOf(const hive::Table& table,
                                        const hive::Storage& storage,
                                        const Parameters& overrides = {});

// How the text is cut into rows.
RecordFormat RowFormatOf(const TextFormat& format);

// The partition that has a job's split with this number. Its layout is valid.
absl::StatusOr<const v1::TableInput::Partition*> PartitionOfSplit(
    const v1::TableInput& table, int32_t split);

// As LayoutOf, for writing the files.
absl::StatusOr<v1::TextLayout> WritableLayoutOf(
    const hive::Table& table, const hive::Storage& storage,
    const Parameters& overrides = {});

// Describes a partition with the table's columns and format, for
// Metastore::AddPartitions.
hive::Partition NewPartition(const hive::Table& table,
                             std::vector<std::string> values,
                             const std::string& location);

// Describes a table, for Metastore::CreateTable. It is external, so that
// no version of Hive makes it transactional, or drops its files with it.
hive::Table NewTable(const TableName& name, const v1::TextLayout& layout,
                     const Columns& partition_keys);

// The partitions that match `filter`, by name. An unpartitioned table has none.
absl::StatusOr<std::map<std::string, hive::Partition>> FindPartitions(
    Metastore& metastore, const hive::Table& table, absl::string_view filter);

}  // namespace jobtracker

#endif  // CATALOG_TABLE_FORMAT_H_
