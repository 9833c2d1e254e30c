// Arrow fails at a timestamp of ORC that lies before 1677 or after 2262, such
// as the 9999-12-31 that many tables have for "never". Its error gives the
// exact value, though. So such a column is read a row at a time, with each such
// value taken from its error. Tests hold the pinned Arrow to that message.

#ifndef COLUMNAR_READ_ORC_TIMES_H_
#define COLUMNAR_READ_ORC_TIMES_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "arrow/record_batch.h"
#include "columnar/read/file_reader.h"

namespace jobtracker::columnar {

bool IsDistantTimeError(const arrow::Status& status);

// `one_by_one` has one column, of timestamps, and one row a batch.
absl::StatusOr<ColumnValues> ReadDistantTimes(
    arrow::RecordBatchReader& one_by_one, int64_t rows);

}  // namespace jobtracker::columnar

#endif  // COLUMNAR_READ_ORC_TIMES_H_
