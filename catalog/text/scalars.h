// Converts single values between Hive's text and JSON. docs/tables.md lists the
// forms.

#ifndef CATALOG_TEXT_SCALARS_H_
#define CATALOG_TEXT_SCALARS_H_

#include <optional>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/json.h"
#include "catalog/schema.h"

namespace jobtracker {

// Appends the JSON for `text`, which is not escaped: null if Hive could not
// parse it.
void AppendScalarJson(const HiveType& type, absl::string_view text,
                      std::string& json);

// What Hive would write for the value that it reads from `text`, or nothing if
// that is null.
std::optional<std::string> NormalizeScalar(const HiveType& type,
                                           absl::string_view text);

// What Hive writes for `value`, which is not null. Unlike Hive, it refuses what
// does not fit.
absl::StatusOr<std::string> ScalarText(const HiveType& type, const Json& value);

// For float and double.
template <typename Real>
void AppendRealJson(Real value, std::string& json);
void AppendJsonString(absl::string_view text, std::string& json);

// The error for a value of the wrong shape.
absl::Status DoesNotFit(const HiveType& type, const Json& value,
                        absl::string_view advice = "");

}  // namespace jobtracker

#endif  // CATALOG_TEXT_SCALARS_H_
