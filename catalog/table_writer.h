#ifndef CATALOG_TABLE_WRITER_H_
#define CATALOG_TABLE_WRITER_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "jobtracker/v1/table.pb.h"
#include "storage/file_systems.h"

namespace jobtracker {

class RowStream : public OutputStream {
 public:
  virtual int64_t rows() const = 0;
};

// Takes JSON Lines, and writes one file for each partition that they go to:
// `directory`/PARTITION/FILE. `directory` must exist. Each task of a write
// needs a number of its own. An error names the line and the column.
absl::StatusOr<std::unique_ptr<RowStream>> MakeTableWriter(
    const v1::TableOutput& table, FileSystems& file_systems,
    std::string directory, int task);

inline constexpr const char* kRowFilePrefix = "rows-";

// The names of all of a write's files start with this.
std::string FilePrefixOf(const v1::TableOutput& table);

}  // namespace jobtracker

#endif  // CATALOG_TABLE_WRITER_H_
