#ifndef CATALOG_COLUMNAR_READER_H_
#define CATALOG_COLUMNAR_READER_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "catalog/columnar/helper.h"
#include "splitmeta/file_format.h"
#include "storage/random_access_file.h"

namespace jobtracker {

// Nothing unless it is Parquet or ORC.
std::optional<v1::TableFormat> ColumnarFormatOf(const FileFormat& format);

// For --columns with a file of lines, and for the flags about lines with a
// Parquet or an ORC file.
absl::Status HasNoColumnsError(absl::string_view path);
absl::Status HasNoLinesError(absl::string_view path);

// Reads Parquet and ORC files, one after another, with one helper. That starts
// when it is first needed. Errors name the file.
class ColumnarReader {
 public:
  absl::StatusOr<columnar::Footer> ReadFooter(RandomAccessFile file,
                                              v1::TableFormat format);

  // Begins on the row groups that start in the range. The last scan must have
  // come to its end, or failed.
  absl::Status Scan(RandomAccessFile file, v1::TableFormat format,
                    int64_t start, int64_t length,
                    const columnar::Projection& projection);
  // The scan's next JSON Lines, valid until the next call; none at its end.
  absl::StatusOr<absl::string_view> Next();

  // Of the scan so far.
  int64_t rows() const { return rows_; }
  double progress() const { return progress_; }
  const std::string& warning() const { return warning_; }

 private:
  absl::Status Begin(RandomAccessFile file, const columnar::Request& request);
  // Leaves in `reply_` the next that is for the caller.
  absl::Status AwaitReply();
  absl::Status Serve(const columnar::Range& range);

  std::unique_ptr<ColumnarHelper> helper_;
  std::optional<RandomAccessFile> file_;
  columnar::Reply reply_;
  int64_t rows_ = 0;
  double progress_ = 0;
  std::string warning_;
};

}  // namespace jobtracker

#endif  // CATALOG_COLUMNAR_READER_H_
