// The JSON for Arrow's plain types. docs/columnar.md lists the forms.

#ifndef COLUMNAR_READ_SCALAR_JSON_H_
#define COLUMNAR_READ_SCALAR_JSON_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "catalog/schema.h"
#include "columnar/read/file_reader.h"

namespace jobtracker::columnar {

// Appends the JSON for the value at an index of its array, which must outlive
// it. Returns false for a date or a time that is too far off to be written.
using Printer = std::function<bool(int64_t, std::string&)>;

// The Hive type that holds each of its values. Nothing if it has no JSON form.
std::optional<HiveType> ScalarTypeOf(const arrow::DataType& type,
                                     const Annotation& annotation);

// For values that are not null. If `as` is given, they are converted to that
// type as Hive does, or the error says that they cannot be.
absl::StatusOr<Printer> MakeScalarPrinter(const ColumnValues& column,
                                          const Annotation& annotation,
                                          const HiveType* as);

}  // namespace jobtracker::columnar

#endif  // COLUMNAR_READ_SCALAR_JSON_H_
