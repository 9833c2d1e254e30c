#ifndef STORAGE_GLOB_H_
#define STORAGE_GLOB_H_

#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/string_view.h"
#include "storage/file_system.h"

namespace jobtracker {

inline bool IsGlob(absl::string_view text) {
  return text.find_first_of("*?[{") != absl::string_view::npos;
}

inline bool MatchesAnyDepth(absl::string_view pattern) {
  return absl::StrContains(pattern, "**");
}

// "{a,b}x" gives "ax" and "bx".
absl::StatusOr<std::set<std::string>> ExpandBraces(const std::string& pattern);

// Whether the pattern, which has no braces, could match something in
// `directory`, or a directory that holds it. Both are absolute.
bool MayReach(const std::string& pattern, const std::string& directory);

// FileSystem::Glob, for a file system with no globbing of its own. `pattern`
// starts with "/", and is relative to `root`, such as "hdfs://prod".
absl::StatusOr<std::vector<std::string>> GlobByListing(
    FileSystem& fs, const std::string& root, const std::string& pattern);

}  // namespace jobtracker

#endif  // STORAGE_GLOB_H_
