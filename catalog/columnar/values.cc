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

// For one column of one row.
class ValueMaker {
 public:
  ValueMaker(const HiveType& column, v1::TableFormat format)
      : is_orc_(format == v1::TABLE_FORMAT_ORC),
        is_nested_(!column.is_scalar()) {}

  absl::Status Fill(const HiveType& type, const Json* json,
                    columnar::Value& value) {
    if (json == nullptr || json->is_null()) {
      value.set_is_null(true);
      return absl::OkStatus();
    }
    if (type.kind == HiveType::Kind::kArray)
      return FillArray(type, *json, value);
    if (type.kind == HiveType::Kind::kMap) return FillMap(type, *json, value);
    if (type.kind == HiveType::Kind::kStruct)
      return FillStruct(type, *json, value);
    ASSIGN_OR_RETURN(*value.mutable_text(), ScalarText(type, *json));
    const absl::string_view problem = type.kind == HiveType::Kind::kTimestamp
                                          ? ProblemWithTimestamp(value.text())
                                          : "";
    return problem.empty() ? absl::OkStatus()
                           : DoesNotFit(type, *json, problem);
  }

 private:
  absl::Status FillArray(const HiveType& type, const Json& json,
                         columnar::Value& value) {
    if (!json.is_array()) return DoesNotFit(type, json);
    for (const Json& element : json) {
      RETURN_IF_ERROR(Fill(type.fields[0].type, &element, *value.add_items()));
    }
    return absl::OkStatus();
  }

  absl::Status FillMap(const HiveType& type, const Json& json,
                       columnar::Value& value) {
    ASSIGN_OR_RETURN(const std::vector<Json> entries, EntriesOf(type, json));
    absl::flat_hash_set<std::string> keys;
    for (const Json& entry : entries) {
      columnar::Value& key = *value.add_items();
      RETURN_IF_ERROR(Fill(type.fields[0].type, &entry[0], key));
      if (key.is_null() || !keys.insert(key.text()).second) {
        return DoesNotFit(type, json, "; a key cannot be null, or come twice");
      }
      RETURN_IF_ERROR(Fill(type.fields[1].type, &entry[1], *value.add_items()));
    }
    return absl::OkStatus();
  }

  absl::Status FillStruct(const HiveType& type, const Json& json,
                          columnar::Value& value) {
    if (!json.is_object()) return DoesNotFit(type, json);
    ASSIGN_OR_RETURN(const std::vector<const Json*> members,
                     MatchMembers(type.fields, json));
    for (size_t i = 0; i < members.size(); ++i) {
      RETURN_IF_ERROR(
          Fill(type.fields[i].type, members[i], *value.add_items()));
    }
    return absl::OkStatus();
  }

  // Empty if Arrow can write it so that both Hive and we read it back.
  absl::string_view ProblemWithTimestamp(absl::string_view text) {
    has_distant_time_ |= !FitsNanoseconds(text);
    has_fine_time_ |= !FitsMicroseconds(text);
    // Arrow would store a negative fraction, at which Hive's reader fails.
    if (is_orc_ && text < "1970" && absl::StrContains(text, '.')) {
      return "; before 1970, ORC is written with whole seconds only";
    }
    if (is_orc_ && is_nested_ && has_distant_time_) {
      return "; inside an array, a map or a struct of ORC, the year must be "
             "from 1678 to 2261";
    }
    if (has_distant_time_ && has_fine_time_) {
      return "; one value cannot have both more than six decimal places, and a "
             "year before 1678 or after 2261";
    }
    return "";
  }

  const bool is_orc_;
  const bool is_nested_;
  bool has_distant_time_ = false;
  bool has_fine_time_ = false;
};

}  // namespace

absl::Status ToValue(const HiveType& type, const Json* json,
                     v1::TableFormat format, columnar::Value& value) {
  return ValueMaker(type, format).Fill(type, json, value);
}

}  // namespace jobtracker
