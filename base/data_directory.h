// The directories that workers serve from their own disks, and the paths in
// them. A clean path is absolute, and has no ".", "..", NUL, or repeated or
// trailing slash.

#ifndef BASE_DATA_DIRECTORY_H_
#define BASE_DATA_DIRECTORY_H_

#include <climits>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "absl/strings/strip.h"

namespace jobtracker {

struct DataDirectory {
  std::string path;  // Clean.
  // Jobs' output may go there.
  bool writable = false;
  // Differs between two machines' directories. May be empty.
  std::string fingerprint;
};

inline bool IsCleanPath(absl::string_view path) {
  if (path == "/") return true;
  const std::string parts = absl::StrCat(path, "/");
  return absl::StartsWith(path, "/") && path.size() < PATH_MAX &&
         !absl::StrContains(parts, "//") && !absl::StrContains(parts, "/./") &&
         !absl::StrContains(parts, "/../") && !absl::StrContains(parts, '\0');
}

// Whether `path` is `directory` or lies under it. Both must be clean.
inline bool IsWithin(absl::string_view path, absl::string_view directory) {
  return absl::ConsumePrefix(&path, absl::StripSuffix(directory, "/")) &&
         (path.empty() || path.front() == '/');
}

}  // namespace jobtracker

#endif  // BASE_DATA_DIRECTORY_H_
