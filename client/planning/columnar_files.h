// What planning needs to know of Parquet and ORC files.

#ifndef CLIENT_PLANNING_COLUMNAR_FILES_H_
#define CLIENT_PLANNING_COLUMNAR_FILES_H_

#include <optional>
#include <span>
#include <string>

#include "absl/status/status.h"
#include "catalog/schema.h"
#include "splitmeta/split_planner.h"
#include "storage/file_systems.h"

namespace jobtracker {

// Notes the row groups of each such file that is larger than a split. The
// format is `of_table`, or else what FindFormats has seen. A file whose footer
// cannot be read from here stays one split, and its task meets the error.
void FindRowGroups(FileSystems& file_systems, SplitSizes sizes,
                   std::span<InputFile> files,
                   std::optional<v1::TableFormat> of_table = std::nullopt);

// Fails if the range's file lacks one of these columns, or if one has no JSON
// form. With no names, it looks at all. Damage is left for the task.
absl::Status CheckColumns(FileSystems& file_systems, const FileRange& range,
                          const ColumnNames& names);

}  // namespace jobtracker

#endif  // CLIENT_PLANNING_COLUMNAR_FILES_H_
