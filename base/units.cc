#include "base/units.h"

#include <algorithm>
#include <cstddef>

#include "absl/strings/ascii.h"
#include "base/status.h"
#include "base/text.h"

namespace jobtracker {
namespace {

constexpr size_t kMaxResourceNames = 16;
constexpr size_t kMaxLabels = 64;
constexpr size_t kMaxResourceNameBytes = 64;
constexpr size_t kMaxLabelBytes = 255;
constexpr int64_t kMaxUnits = 1'000'000'000;

}  // namespace

absl::Status CheckResourceName(absl::string_view name) {
  const auto is_allowed = [](char c) {
    return absl::ascii_islower(c) || absl::ascii_isdigit(c) || c == '_';
  };
  if (name.empty() || name.size() > kMaxResourceNameBytes ||
      !std::ranges::all_of(name, is_allowed)) {
    return Invalid("'", name, "' is no name for a resource; use up to ",
                   kMaxResourceNameBytes,
                   " lower-case letters, digits and underscores");
  }
  if (name == "memory") return Invalid("for memory, use --memory");
  return absl::OkStatus();
}

absl::Status CheckUnitCounts(const UnitCounts& units) {
  if (units.size() > kMaxResourceNames) {
    return Invalid("over the limit of ", kMaxResourceNames, " resources");
  }
  for (const auto& [name, count] : units) {
    RETURN_IF_ERROR(CheckResourceName(name));
    if (count < 0 || count > kMaxUnits) {
      return Invalid("the units of ", name, " must be from 0 to ", kMaxUnits);
    }
  }
  return absl::OkStatus();
}

absl::Status CheckLabels(const Labels& labels) {
  if (labels.size() > kMaxLabels) {
    return Invalid("over the limit of ", kMaxLabels, " labels");
  }
  for (const auto& [key, value] : labels) {
    for (const std::string& text : {key, value}) {
      if (text.empty() || text.size() > kMaxLabelBytes ||
          PrintableLine(text) != text) {
        return Invalid("a label's key and value must each be from 1 to ",
                       kMaxLabelBytes, " bytes of printable text");
      }
    }
  }
  return absl::OkStatus();
}

}  // namespace jobtracker
