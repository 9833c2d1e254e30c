// Hive's types.

#ifndef CATALOG_SCHEMA_H_
#define CATALOG_SCHEMA_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "jobtracker/v1/table.pb.h"

namespace jobtracker {

struct Field;

struct HiveType {
  enum class Kind : uint8_t {
    kBoolean,
    kTinyInt,
    kSmallInt,
    kInt,
    kBigInt,
    kFloat,
    kDouble,
    kDecimal,
    kString,
    kVarchar,
    kChar,
    kBinary,
    kDate,
    kTimestamp,
    kArray,
    kMap,
    kStruct,
  };

  bool is_scalar() const { return kind < Kind::kArray; }

  Kind kind = Kind::kString;
  // A decimal's precision, or the length of a char or varchar.
  int size = 0;
  int scale = 0;
  // An array's element, a map's key and value, or a struct's members.
  std::vector<Field> fields;
};

struct Field {
  std::string name;
  HiveType type;
};

using Columns = google::protobuf::RepeatedPtrField<v1::TableColumn>;
using ColumnNames = google::protobuf::RepeatedPtrField<std::string>;

bool IsIntegerType(const HiveType& type);
// A float or a double.
bool IsRealType(const HiveType& type);
bool IsNumberType(const HiveType& type);
bool IsStringType(const HiveType& type);
bool IsTimeType(const HiveType& type);

// As the metastore spells it.
std::string ToString(const HiveType& type);

// Errors name the column.
absl::StatusOr<std::vector<Field>> ParseTypes(const Columns& columns);
// "name:type,name:type". Names and types come out as the metastore spells them.
absl::StatusOr<Columns> ParseColumns(absl::string_view text);

// "name,name". A name that has a comma goes in backquotes.
absl::StatusOr<ColumnNames> ParseColumnNames(absl::string_view text);

// Ignores case, as Hive does. Returns nothing if there is no such field.
std::optional<size_t> FindField(std::span<const Field> fields,
                                absl::string_view name);

}  // namespace jobtracker

#endif  // CATALOG_SCHEMA_H_
