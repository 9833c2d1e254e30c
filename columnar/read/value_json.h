// The JSON for Arrow's values of any type, nested ones too.

#ifndef COLUMNAR_READ_VALUE_JSON_H_
#define COLUMNAR_READ_VALUE_JSON_H_

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "columnar/read/scalar_json.h"

namespace jobtracker::columnar {

// The Hive type that holds each of its values. Nothing if it has no JSON form.
std::optional<HiveType> HiveTypeOf(const arrow::DataType& type,
                                   const Annotation& annotation);

// What a table makes of a file's column.
struct Target {
  // Null if there is no table.
  const HiveType* type = nullptr;
  // Otherwise a struct's members are matched by name.
  bool matches_members_by_position = false;
};

// The arguments' arrays, annotation and type must outlive the result.
absl::StatusOr<Printer> MakePrinter(const ColumnValues& column,
                                    const Annotation& annotation,
                                    Target target);

// Such as `"name":`, after a comma unless it is the first.
std::string LabelOf(absl::string_view name, bool is_first);

// Finds it exactly or, failing that, in any case. It is an error if several
// fit.
absl::StatusOr<std::optional<int>> FindName(
    const std::vector<std::string>& names, absl::string_view name);

}  // namespace jobtracker::columnar

#endif  // COLUMNAR_READ_VALUE_JSON_H_
