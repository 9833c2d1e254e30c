#include "catalog/columnar/values.h"

#include <string>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "base/status.h"
#include "catalog/columnar/timestamps.h"
#include "catalog/record_members.h"
#include "catalog/text/scalars.h"

namespace jobtracker {
namespace {

// Empty if Arrow can write it, so that Hive reads it back.
absl::string_view ProblemWithTimestamp(absl::string_view text,
                                       v1::TableFormat format) {
  // Arrow would store a negative fraction, at which Hive's reader fails.
  if (format == v1::TABLE_FORMAT_ORC && text < "1970" &&
      absl::StrContains(text, '.')) {
    return "; before 1970, ORC is written with whole seconds only";
  }
  if (FitsNanoseconds(text) || FitsMicroseconds(text)) return "";
  return "; before 1678 and after 2261, at most six decimal places are written";
}

absl::Status ToMapValue(const HiveType& type, const Json& json,
                        v1::TableFormat format, columnar::Value& value) {
  ASSIGN_OR_RETURN(const std::vector<Json> entries, EntriesOf(type, json));
  absl::flat_hash_set<std::string> keys;
  for (const Json& entry : entries) {
    columnar::Value& key = *value.add_items();
    RETURN_IF_ERROR(ToValue(type.fields[0].type, &entry[0], format, key));
    if (key.is_null() || !keys.insert(key.text()).second) {
      return DoesNotFit(type, json, "; a key cannot be null, or come twice");
    }
    RETURN_IF_ERROR(
        ToValue(type.fields[1].type, &entry[1], format, *value.add_items()));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status ToValue(const HiveType& type, const Json* json,
                     v1::TableFormat format, columnar::Value& value) {
  using enum HiveType::Kind;
  if (json == nullptr || json->is_null()) {
    value.set_is_null(true);
  } else if (type.kind == kMap) {
    return ToMapValue(type, *json, format, value);
  } else if (type.kind == kArray) {
    if (!json->is_array()) return DoesNotFit(type, *json);
    for (const Json& element : *json) {
      RETURN_IF_ERROR(
          ToValue(type.fields[0].type, &element, format, *value.add_items()));
    }
  } else if (type.kind == kStruct) {
    if (!json->is_object()) return DoesNotFit(type, *json);
    ASSIGN_OR_RETURN(const std::vector<const Json*> members,
                     MatchMembers(type.fields, *json));
    for (size_t i = 0; i < members.size(); ++i) {
      RETURN_IF_ERROR(
          ToValue(type.fields[i].type, members[i], format, *value.add_items()));
    }
  } else {
    ASSIGN_OR_RETURN(*value.mutable_text(), ScalarText(type, *json));
    const absl::string_view problem =
        type.kind == kTimestamp ? ProblemWithTimestamp(value.text(), format)
                                : "";
    if (!problem.empty()) return DoesNotFit(type, *json, problem);
  }
  return absl::OkStatus();
}

}  // namespace jobtracker
