#include "storage/glob.h"

#include <fnmatch.h>

#include <algorithm>
#include <set>
#include <span>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"
#include "base/status.h"

namespace jobtracker {
namespace {

constexpr size_t kMaxAlternatives = 10'000;

std::vector<std::string> PartsOf(const std::string& path) {
  return absl::StrSplit(path, '/', absl::SkipEmpty());
}

absl::Status Match(FileSystem& fs, const std::string& path,
                   std::span<const std::string> parts,
                   std::set<std::string>& matches) {
  if (parts.empty()) {
    matches.insert(path);
    return absl::OkStatus();
  }
  const absl::StatusOr<FileStatus> status = fs.Stat(path);
  // Such as a link that leads nowhere.
  if (absl::IsNotFound(status.status())) return absl::OkStatus();
  if (!status.ok() || status->kind != FileStatus::Kind::kDirectory) {
    return status.status();
  }
  std::vector<std::string> names;
  if (parts.front().find_first_of("*?[\\") != std::string::npos) {
    absl::StatusOr<std::vector<std::string>> listed = fs.List(path);
    // It has been removed meanwhile.
    if (absl::IsNotFound(listed.status())) return absl::OkStatus();
    ASSIGN_OR_RETURN(names, std::move(listed));
  } else {
    ASSIGN_OR_RETURN(const bool exists,
                     fs.Exists(JoinPath(path, parts.front())));
    if (exists) names = {parts.front()};
  }
  for (const std::string& name : names) {
    if (fnmatch(parts.front().c_str(), name.c_str(), FNM_PERIOD) != 0) continue;
    RETURN_IF_ERROR(Match(fs, JoinPath(path, name), parts.subspan(1), matches));
  }
  return absl::OkStatus();
}

}  // namespace

// The innermost braces go first.
absl::StatusOr<std::set<std::string>> ExpandBraces(const std::string& pattern) {
  std::set<std::string> done;
  size_t made = 0;
  for (std::vector<std::string> open = {pattern}; !open.empty();) {
    const std::string next = std::move(open.back());
    open.pop_back();
    const size_t end = next.find('}');
    const size_t start = next.rfind('{', end);
    if (end == std::string::npos || start == std::string::npos) {
      done.insert(next);
      continue;
    }
    for (const absl::string_view choice :
         absl::StrSplit(next.substr(start + 1, end - start - 1), ',')) {
      if (++made > kMaxAlternatives) {
        return Invalid(pattern, ": over the limit of ", kMaxAlternatives,
                       " alternatives");
      }
      open.push_back(
          absl::StrCat(next.substr(0, start), choice, next.substr(end + 1)));
    }
  }
  return done;
}

bool MayReach(const std::string& pattern, const std::string& directory) {
  const std::vector<std::string> globs = PartsOf(pattern);
  const std::vector<std::string> names = PartsOf(directory);
  for (size_t i = 0; i < std::min(globs.size(), names.size()); ++i) {
    if (globs[i] != names[i] &&
        fnmatch(globs[i].c_str(), names[i].c_str(), FNM_PERIOD) != 0) {
      return false;
    }
  }
  return true;
}

absl::StatusOr<std::vector<std::string>> GlobByListing(
    FileSystem& fs, const std::string& root, const std::string& pattern) {
  ASSIGN_OR_RETURN(const std::set<std::string> alternatives,
                   ExpandBraces(pattern));
  std::set<std::string> matches;
  for (const std::string& alternative : alternatives) {
    RETURN_IF_ERROR(Match(fs, root + "/", PartsOf(alternative), matches));
  }
  return std::vector(matches.begin(), matches.end());
}

}  // namespace jobtracker
