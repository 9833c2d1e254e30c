#include "catalog/partitions/partition_name.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "base/text.h"
#include "catalog/text/scalars.h"

namespace jobtracker {
namespace {

std::string EscapeForPath(absl::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (absl::ascii_iscntrl(c) || absl::StrContains(R"("#%'*/:=?[\]^{)", c)) {
      absl::StrAppendFormat(&escaped, "%%%02X", c);
    } else {
      escaped += c;
    }
  }
  return escaped;
}

}  // namespace

std::string PartitionName(std::span<const Field> keys,
                          std::span<const std::string> values) {
  std::string name;
  for (size_t i = 0; i < std::min(keys.size(), values.size()); ++i) {
    absl::StrAppend(
        &name, i > 0 ? "/" : "",
        EscapeForPath(absl::AsciiStrToLower(keys[i].name)), "=",
        EscapeForPath(values[i].empty() ? kNullPartition : values[i]));
  }
  return name;
}

absl::StatusOr<std::string> CheckPartitionValue(const HiveType& type,
                                                const std::string& text) {
  if (type.kind >= HiveType::Kind::kDecimal) return ScalarText(type, text);
  const bool drops_fraction =
      type.kind <= HiveType::Kind::kBigInt && absl::StrContains(text, '.');
  const std::optional<std::string> normal = NormalizeScalar(type, text);
  if (!normal || drops_fraction) return DoesNotFit(type, text);
  return *normal;
}

std::vector<std::string> PartitionValues(absl::string_view name) {
  std::vector<std::string> values;
  for (const absl::string_view pair :
       absl::StrSplit(name, '/', absl::SkipEmpty())) {
    values.push_back(PercentDecode(pair.substr(pair.find('=') + 1)));
  }
  return values;
}

}  // namespace jobtracker
