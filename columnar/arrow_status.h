#ifndef COLUMNAR_ARROW_STATUS_H_
#define COLUMNAR_ARROW_STATUS_H_

#include <exception>
#include <utility>

#include "absl/status/statusor.h"
#include "arrow/result.h"
#include "base/status.h"

namespace jobtracker::columnar {

inline absl::Status FromArrow(const arrow::Status& status) {
  return status.ok() ? absl::OkStatus() : absl::UnknownError(status.message());
}

template <typename T>
absl::StatusOr<T> FromArrow(arrow::Result<T> result) {
  if (!result.ok()) return FromArrow(result.status());
  return std::move(result).ValueUnsafe();
}

// Arrow's library for Parquet throws where a file is damaged or encrypted.
template <typename Work>
auto Catching(Work work) -> decltype(work()) {
  try {
    return work();
  } catch (const std::exception& error) {
    return absl::UnknownError(error.what());
  }
}

}  // namespace jobtracker::columnar

#endif  // COLUMNAR_ARROW_STATUS_H_
