#ifndef BASE_VARIABLES_H_
#define BASE_VARIABLES_H_

#include <algorithm>

#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/string_view.h"
#include "base/status.h"

namespace jobtracker {

// Whether a command can be given this environment variable. A shell would drop
// one with any other name, and Linux starts no program with a longer one.
inline absl::Status CheckVariable(absl::string_view name,
                                  absl::string_view value) {
  constexpr size_t kMaxBytes = (128 << 10) - 2;
  const auto is_allowed = [](char c) {
    return absl::ascii_isalnum(c) || c == '_';
  };
  if (name.empty() || absl::ascii_isdigit(name.front()) ||
      !std::ranges::all_of(name, is_allowed)) {
    return Invalid("'", name,
                   "' cannot be a variable's name, which has letters, digits "
                   "and _, and starts with no digit");
  }
  if (absl::StrContains(value, '\0') ||
      name.size() + value.size() > kMaxBytes) {
    return Invalid("the variable ", name, " has a NUL, or is over 128 KiB");
  }
  return absl::OkStatus();
}

}  // namespace jobtracker

#endif  // BASE_VARIABLES_H_
