#include "columnar/read/orc_times.h"

#include <cinttypes>
#include <cstdio>
#include <optional>

#include "arrow/array.h"
#include "arrow/array/builder_time.h"
#include "columnar/arrow_status.h"

namespace jobtracker::columnar {
namespace {

constexpr int64_t kBillion = 1'000'000'000;

struct SplitTime {
  int64_t seconds = 0;
  int64_t nanoseconds = 0;
};

std::optional<SplitTime> TimeInError(const arrow::Status& status) {
  SplitTime time;
  if (std::sscanf(status.message().c_str(),
                  "ORC timestamp (%" SCNd64 "s + %" SCNd64 "ns)", &time.seconds,
                  &time.nanoseconds) != 2) {
    return std::nullopt;
  }
  return time;
}

// Nothing for null.
absl::StatusOr<std::optional<SplitTime>> NextTime(
    arrow::RecordBatchReader& one_by_one) {
  auto next = one_by_one.Next();
  if (const auto time = TimeInError(next.status())) return time;
  ASSIGN_OR_RETURN(const auto batch, FromArrow(std::move(next)));
  if (batch == nullptr) return absl::DataLossError("a column ends too soon");
  const auto& times = static_cast<arrow::TimestampArray&>(*batch->column(0));
  if (times.IsNull(0)) return std::nullopt;
  return SplitTime{times.Value(0) / kBillion, times.Value(0) % kBillion};
}

}  // namespace

bool IsDistantTimeError(const arrow::Status& status) {
  return TimeInError(status).has_value();
}

absl::StatusOr<ColumnValues> ReadDistantTimes(
    arrow::RecordBatchReader& one_by_one, int64_t rows) {
  arrow::TimestampBuilder nanoseconds(arrow::timestamp(arrow::TimeUnit::NANO),
                                      arrow::system_memory_pool());
  arrow::TimestampBuilder seconds(arrow::timestamp(arrow::TimeUnit::SECOND),
                                  arrow::system_memory_pool());
  while (seconds.length() < rows) {
    ASSIGN_OR_RETURN(const std::optional<SplitTime> time, NextTime(one_by_one));
    RETURN_IF_ERROR(FromArrow(
        time ? seconds.Append(time->seconds) &
                   nanoseconds.Append(static_cast<int64_t>(
                       static_cast<uint64_t>(time->seconds) * kBillion +
                       time->nanoseconds))
             : seconds.AppendNull() & nanoseconds.AppendNull()));
  }
  ColumnValues column;
  ASSIGN_OR_RETURN(column.values, FromArrow(nanoseconds.Finish()));
  ASSIGN_OR_RETURN(column.in_seconds, FromArrow(seconds.Finish()));
  return column;
}

}  // namespace jobtracker::columnar
