// What Parquet and ORC have in common.

#ifndef COLUMNAR_READ_FILE_READER_H_
#define COLUMNAR_READ_FILE_READER_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "arrow/type_fwd.h"
#include "columnar/read/file_bytes.h"

namespace jobtracker::columnar {

inline constexpr int64_t kBatchRows = 1024;

// What a file says about a type, and Arrow's type for it leaves out.
struct Annotation {
  // Its bytes are text, though Arrow takes them for binary.
  bool is_text = false;
  // Its bytes may be a table's strings, which some writers do not mark.
  bool may_be_text = false;
  // Its text is filled up with spaces, as for Hive's char.
  bool is_padded = false;
  // Its bytes are a length of time, which has no JSON form.
  bool is_interval = false;
  // Its days before 15 October 1582 are meant in the Julian calendar.
  bool is_hybrid_calendar = false;
  // Its timestamps were moved to UTC from this zone.
  absl::TimeZone zone = absl::UTCTimeZone();
  // An array's element, a map's key and value, or a struct's members.
  std::vector<Annotation> children;
};

// Some rows of one column.
struct ColumnValues {
  std::shared_ptr<arrow::Array> values;
  // Arrow counts nanoseconds in 64 bits, which hold only 584 years. So this may
  // hold the same rows, with timestamps in whole seconds. Those of `values` may
  // then have overflowed, and give only the fractions.
  std::shared_ptr<arrow::Array> in_seconds;
};

// An open file. "Row group" stands for a stripe of ORC too.
class FileReader {
 public:
  struct Column {
    std::string name;
    std::shared_ptr<arrow::DataType> type;
    Annotation annotation;
    // If it has an error, the column cannot be read.
    absl::Status status;
  };
  struct RowGroup {
    int64_t start = 0;
    int64_t rows = 0;
  };
  struct Contents {
    std::vector<Column> columns;
    std::vector<RowGroup> row_groups;
    // A row is no object, but the value of the one column.
    bool has_bare_rows = false;
  };

  // Gets one batch: the values of each column that was asked for.
  using BatchSink =
      std::function<absl::Status(const std::vector<ColumnValues>&)>;

  virtual ~FileReader() = default;

  virtual const Contents& contents() const = 0;

  // For both, `columns` are indexes in rising order, and at least one.
  virtual absl::StatusOr<std::vector<ByteRange>> RangesOf(
      int row_group, const std::vector<int>& columns) = 0;
  virtual absl::Status Read(int row_group, const std::vector<int>& columns,
                            const BatchSink& take) = 0;
};

// `bytes` must outlive the result.
absl::StatusOr<std::unique_ptr<FileReader>> OpenParquet(FileBytes& bytes);
absl::StatusOr<std::unique_ptr<FileReader>> OpenOrc(FileBytes& bytes);

}  // namespace jobtracker::columnar

#endif  // COLUMNAR_READ_FILE_READER_H_
