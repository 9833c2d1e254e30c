// What the records of a table's partition have, in any format.

#ifndef CATALOG_RECORD_MEMBERS_H_
#define CATALOG_RECORD_MEMBERS_H_

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/json.h"
#include "catalog/schema.h"

namespace jobtracker {

struct RecordMember {
  Field field;
  // A column's place in the table.
  int position = 0;
  // A partition key's value.
  std::optional<std::string> json;
};

// The columns, and then the keys with these values.
std::vector<RecordMember> MembersOf(std::span<const Field> columns,
                                    std::span<const Field> keys = {},
                                    std::span<const std::string> values = {});

// Those that `names` has, in its order. With no names, all of them.
absl::StatusOr<std::vector<RecordMember>> MembersOf(
    const v1::TableInput& table, std::span<const std::string> values,
    const ColumnNames& names);

// The members of a JSON object by field, null where it has none. A member that
// matches no field is an error.
absl::StatusOr<std::vector<const Json*>> MatchMembers(
    std::span<const Field> fields, const Json& object);

// A JSON map's entries, each a list of its key and its value.
absl::StatusOr<std::vector<Json>> EntriesOf(const HiveType& type,
                                            const Json& map);

}  // namespace jobtracker

#endif  // CATALOG_RECORD_MEMBERS_H_
