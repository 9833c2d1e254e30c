#ifndef CATALOG_COLUMNAR_WRITER_H_
#define CATALOG_COLUMNAR_WRITER_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "catalog/file_encoder.h"
#include "jobtracker/v1/table.pb.h"

namespace jobtracker {

// Writes Parquet or ORC. An open file of these takes a row group's memory, so
// only the first is written as its rows come. The rows of the others wait in
// `spool_directory` until their stream is closed.
absl::StatusOr<std::unique_ptr<FileEncoder>> MakeColumnarEncoder(
    const v1::TextLayout& layout, std::string spool_directory);

}  // namespace jobtracker

#endif  // CATALOG_COLUMNAR_WRITER_H_
