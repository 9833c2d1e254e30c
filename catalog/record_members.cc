#include "catalog/record_members.h"

#include <utility>

#include "absl/strings/str_join.h"
#include "base/status.h"
#include "catalog/partitions/partition_name.h"
#include "catalog/text/scalars.h"

namespace jobtracker {
namespace {

absl::StatusOr<size_t> FindColumn(std::span<const Field> fields,
                                  absl::string_view name) {
  if (const std::optional<size_t> index = FindField(fields, name)) {
    return *index;
  }
  return Invalid(
      "column ", name, " is unknown; there are ",
      absl::StrJoin(fields, ", ", [](std::string* out, const Field& field) {
        *out += field.name;
      }));
}

}  // namespace

std::vector<RecordMember> MembersOf(std::span<const Field> columns,
                                    std::span<const Field> keys,
                                    std::span<const std::string> values) {
  std::vector<RecordMember> members;
  for (const Field& column : columns) {
    members.push_back({column, static_cast<int>(members.size())});
  }
  for (size_t i = 0; i < keys.size(); ++i) {
    std::string json;
    if (i >= values.size() || values[i] == kNullPartition) {
      json = "null";
    } else {
      AppendScalarJson(keys[i].type, values[i], json);
    }
    members.push_back({.field = keys[i], .json = std::move(json)});
  }
  return members;
}

absl::StatusOr<std::vector<RecordMember>> MembersOf(
    const v1::TableInput& table, std::span<const std::string> values,
    const ColumnNames& names) {
  ASSIGN_OR_RETURN(std::vector<Field> fields, ParseTypes(table.columns()));
  ASSIGN_OR_RETURN(const std::vector<Field> keys,
                   ParseTypes(table.partition_keys()));
  std::vector<RecordMember> all = MembersOf(fields, keys, values);
  if (names.empty()) return all;
  fields.insert(fields.end(), keys.begin(), keys.end());
  std::vector<RecordMember> chosen;
  std::vector<bool> is_chosen(all.size());
  for (const std::string& name : names) {
    ASSIGN_OR_RETURN(const size_t index, FindColumn(fields, name));
    if (is_chosen[index]) return Invalid("column ", name, " comes twice");
    is_chosen[index] = true;
    chosen.push_back(all[index]);
  }
  return chosen;
}

absl::StatusOr<std::vector<const Json*>> MatchMembers(
    std::span<const Field> fields, const Json& object) {
  std::vector<const Json*> members(fields.size());
  size_t index = 0;
  for (const auto& [name, value] : object.items()) {
    // Members mostly come in the order of the fields.
    if (index == fields.size() || fields[index].name != name) {
      ASSIGN_OR_RETURN(index, FindColumn(fields, name));
    }
    if (std::exchange(members[index++], &value) != nullptr) {
      return Invalid("column ", name, " comes twice");
    }
  }
  return members;
}

absl::StatusOr<std::vector<Json>> EntriesOf(const HiveType& type,
                                            const Json& map) {
  constexpr absl::string_view kAdvice = "; write [[key, value], ...]";
  if (!map.is_structured()) return DoesNotFit(type, map, kAdvice);
  std::vector<Json> entries;
  for (const auto& item : map.items()) {
    // An object is accepted too, if the keys are strings.
    const Json& entry = entries.emplace_back(
        map.is_object() ? Json::array({item.key(), item.value()})
                        : item.value());
    if (!entry.is_array() || entry.size() != 2) {
      return DoesNotFit(type, map, kAdvice);
    }
  }
  return entries;
}

}  // namespace jobtracker
