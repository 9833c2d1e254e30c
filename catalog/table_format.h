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

// Returns DB.TABLE.
std::string FullName(const hive::Table& table);

Columns ColumnsOf(const std::vector<hive::Column>& columns);
absl::StatusOr<std::vector<Field>> PartitionKeysOf(const hive::Table& table);

// How to read the files of `storage`, which is the table's or a partition's. An
// error says why they cannot be read, or would be misread.
absl::StatusOr<v1::TextLayout> LayoutOf(const hive::Table& table,
                                        const hive::Storage& storage);

// How the text is cut into rows.
RecordFormat RowFormatOf(const TextFormat& format);

// The partition that has a job's split with this number. Its layout is valid.
absl::StatusOr<const v1::TableInput::Partition*> PartitionOfSplit(
    const v1::TableInput& table, int32_t split);

// As LayoutOf, for writing the files.
absl::StatusOr<v1::TextLayout> WritableLayoutOf(const hive::Table& table,
                                                const hive::Storage& storage);

// Describes a text table, for Metastore::CreateTable. It is external, so that
// no version of Hive makes it transactional, or drops its files with it.
hive::Table NewTextTable(const TableName& name, const v1::TextLayout& layout,
                         const Columns& partition_keys);

// The partitions that match `filter`, by name. An unpartitioned table has none.
absl::StatusOr<std::map<std::string, hive::Partition>> FindPartitions(
    Metastore& metastore, const hive::Table& table, absl::string_view filter);

}  // namespace jobtracker

#endif  // CATALOG_TABLE_FORMAT_H_
