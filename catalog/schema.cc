#include "catalog/schema.h"

#include <algorithm>
#include <array>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "base/status.h"
#include "base/text.h"

namespace jobtracker {
namespace {

// Indexed by HiveType::Kind.
constexpr auto kTypeNames = std::to_array<absl::string_view>(
    {"boolean", "tinyint", "smallint", "int", "bigint", "float", "double",
     "decimal", "string", "varchar", "char", "binary", "date", "timestamp",
     "array", "map", "struct"});
constexpr int kMaxTypeDepth = 32;

class TypeParser {
 public:
  explicit TypeParser(absl::string_view text) : rest_(text) {}

  absl::StatusOr<HiveType> Type(int depth) {
    using enum HiveType::Kind;
    if (depth > kMaxTypeDepth) {
      return Invalid("the type is nested past the limit of ", kMaxTypeDepth);
    }
    std::string name = absl::AsciiStrToLower(Word());
    if (name == "integer") name = "int";
    const auto* known = std::ranges::find(kTypeNames, name);
    if (known == kTypeNames.end()) {
      return Invalid("the type '", name, "' is not supported; there are ",
                     absl::StrJoin(kTypeNames, ", "));
    }
    HiveType type = {static_cast<HiveType::Kind>(known - kTypeNames.begin())};
    if (type.kind == kDecimal || type.kind == kVarchar || type.kind == kChar) {
      RETURN_IF_ERROR(Sizes(type));
    }
    if (type.is_scalar()) return type;

    RETURN_IF_ERROR(Expect("<"));
    ASSIGN_OR_RETURN(type.fields, Fields(type.kind == kStruct, depth + 1));
    RETURN_IF_ERROR(Expect(">"));
    if (type.kind == kArray && type.fields.size() != 1) {
      return Invalid("an array has one type of element");
    }
    if (type.kind == kMap &&
        (type.fields.size() != 2 || !type.fields[0].type.is_scalar())) {
      return Invalid("a map has a plain type of key, and a type of value");
    }
    return type;
  }

  absl::StatusOr<std::vector<Field>> Fields(bool named, int depth) {
    std::vector<Field> fields;
    do {
      std::string name;
      if (named) {
        const absl::string_view start = rest_;
        name = std::string(Word());
        if (name.empty() || !Take(":")) {
          return Invalid("expected NAME:TYPE at '", start, "'");
        }
        if (FindField(fields, name)) {
          return Invalid("the name ", name, " comes twice");
        }
      }
      ASSIGN_OR_RETURN(HiveType type, Type(depth));
      fields.push_back({std::move(name), std::move(type)});
    } while (Take(","));
    return fields;
  }

  absl::Status Finish() {
    if (absl::StripAsciiWhitespace(rest_).empty()) return absl::OkStatus();
    return Invalid("the type is not supported, because of '", rest_, "'");
  }

 private:
  absl::Status Sizes(HiveType& type) {
    const bool is_decimal = type.kind == HiveType::Kind::kDecimal;
    if (is_decimal) type.size = 10;
    if (Take("(")) {
      if (!absl::SimpleAtoi(Word(), &type.size)) type.size = 0;
      if (is_decimal && Take(",") && !absl::SimpleAtoi(Word(), &type.scale)) {
        type.size = 0;
      }
      RETURN_IF_ERROR(Expect(")"));
    }
    const int largest = is_decimal                           ? 38
                        : type.kind == HiveType::Kind::kChar ? 255
                                                             : 65535;
    if (type.size >= 1 && type.size <= largest && type.scale >= 0 &&
        type.scale <= type.size) {
      return absl::OkStatus();
    }
    return Invalid(kTypeNames[static_cast<size_t>(type.kind)],
                   " needs a size from 1 to ", largest,
                   is_decimal ? ", and a scale no larger" : "");
  }

  absl::string_view Word() {
    const bool is_quoted = Take("`");
    const absl::string_view word = rest_.substr(
        0, rest_.find_first_of(is_quoted ? "`" : " \t\r\n,:<>()`"));
    rest_.remove_prefix(word.size());
    if (is_quoted) Take("`");
    return word;
  }

  bool Take(absl::string_view mark) {
    rest_ = absl::StripLeadingAsciiWhitespace(rest_);
    return absl::ConsumePrefix(&rest_, mark);
  }

  absl::Status Expect(absl::string_view mark) {
    if (Take(mark)) return absl::OkStatus();
    return Invalid(
        "expected ", mark,
        rest_.empty() ? " at the end" : absl::StrCat(" at '", rest_, "'"));
  }

  absl::string_view rest_;
};

}  // namespace

bool IsIntegerType(const HiveType& type) {
  return type.kind >= HiveType::Kind::kTinyInt &&
         type.kind <= HiveType::Kind::kBigInt;
}

bool IsRealType(const HiveType& type) {
  return type.kind == HiveType::Kind::kFloat ||
         type.kind == HiveType::Kind::kDouble;
}

bool IsNumberType(const HiveType& type) {
  return type.kind >= HiveType::Kind::kTinyInt &&
         type.kind <= HiveType::Kind::kDecimal;
}

bool IsStringType(const HiveType& type) {
  return type.kind >= HiveType::Kind::kString &&
         type.kind <= HiveType::Kind::kChar;
}

bool IsTimeType(const HiveType& type) {
  return type.kind == HiveType::Kind::kDate ||
         type.kind == HiveType::Kind::kTimestamp;
}

std::string ToString(const HiveType& type) {
  const absl::string_view name = kTypeNames[static_cast<size_t>(type.kind)];
  if (type.kind == HiveType::Kind::kDecimal) {
    return absl::StrCat(name, "(", type.size, ",", type.scale, ")");
  }
  if (type.size > 0) return absl::StrCat(name, "(", type.size, ")");
  if (type.is_scalar()) return std::string(name);
  const auto append = [](std::string* out, const Field& field) {
    absl::StrAppend(out, field.name, field.name.empty() ? "" : ":",
                    ToString(field.type));
  };
  return absl::StrCat(name, "<", absl::StrJoin(type.fields, ",", append), ">");
}

absl::StatusOr<std::vector<Field>> ParseTypes(const Columns& columns) {
  std::vector<Field> fields;
  for (const v1::TableColumn& column : columns) {
    TypeParser parser(column.type());
    absl::StatusOr<HiveType> type = parser.Type(0);
    RETURN_IF_ERROR(Annotate("column " + column.name(),
                             type.ok() ? parser.Finish() : type.status()));
    fields.push_back({column.name(), *std::move(type)});
  }
  return fields;
}

absl::StatusOr<Columns> ParseColumns(absl::string_view text) {
  TypeParser parser(text);
  ASSIGN_OR_RETURN(const std::vector<Field> fields, parser.Fields(true, 0));
  RETURN_IF_ERROR(parser.Finish());
  Columns columns;
  for (const Field& field : fields) {
    v1::TableColumn& column = *columns.Add();
    column.set_name(absl::AsciiStrToLower(field.name));
    column.set_type(ToString(field.type));
  }
  return columns;
}

absl::StatusOr<ColumnNames> ParseColumnNames(absl::string_view text) {
  if (ToValidUtf8(text) != text) return Invalid("it is not UTF-8");
  ColumnNames names;
  do {
    text = absl::StripLeadingAsciiWhitespace(text);
    const bool is_quoted = absl::ConsumePrefix(&text, "`");
    absl::string_view name = text.substr(0, text.find(is_quoted ? '`' : ','));
    text.remove_prefix(name.size());
    if (!is_quoted) name = absl::StripTrailingAsciiWhitespace(name);
    if (is_quoted ? !absl::ConsumePrefix(&text, "`") : name.empty()) {
      return Invalid("a name is empty, or lacks its closing backquote");
    }
    if (std::ranges::count(names, name) > 0) {
      return Invalid("column ", name, " comes twice");
    }
    names.Add(std::string(name));
    text = absl::StripLeadingAsciiWhitespace(text);
  } while (absl::ConsumePrefix(&text, ","));
  if (!text.empty()) return Invalid("expected a comma at '", text, "'");
  return names;
}

std::optional<size_t> FindField(std::span<const Field> fields,
                                absl::string_view name) {
  const auto found = std::ranges::find_if(fields, [name](const Field& field) {
    return absl::EqualsIgnoreCase(field.name, name);
  });
  if (found == fields.end()) return std::nullopt;
  return found - fields.begin();
}

}  // namespace jobtracker
