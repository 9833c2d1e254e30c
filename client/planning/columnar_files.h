// What planning needs to know of Parquet and ORC files.

#ifndef CLIENT_PLANNING_COLUMNAR_FILES_H_
#define CLIENT_PLANNING_COLUMNAR_FILES_H_

#include <array>
#include <optional>
#include <span>

#include "absl/status/status.h"
#include "catalog/columnar/reader.h"
#include "client/planning/input_files.h"

namespace jobtracker {

// It keeps its helpers from one call to the next.
class RowGroupFinder {
 public:
  RowGroupFinder(FileSystems& file_systems, SplitSizes sizes)
      : file_systems_(file_systems), sizes_(sizes) {}

  // Notes the row groups of each such file that is larger than a split. The
  // format is `of_table`, or else what FindFormats has seen. A file whose
  // footer cannot be read from here stays one split, and its task meets the
  // error.
  void Find(std::span<InputFile> files,
            std::optional<v1::TableFormat> of_table = std::nullopt);

 private:
  FileSystems& file_systems_;
  const SplitSizes sizes_;
  std::array<ColumnarReader, kFilesAtOnce> readers_;
};

// Fails, or warns, as a task would that reads these columns of the range's
// file. Damage is only warned of, since a job may tolerate failed tasks.
absl::Status CheckColumns(FileSystems& file_systems, const FileRange& range,
                          v1::TableFormat format,
                          const columnar::Projection& projection,
                          const WarningSink& warn);

}  // namespace jobtracker

#endif  // CLIENT_PLANNING_COLUMNAR_FILES_H_
