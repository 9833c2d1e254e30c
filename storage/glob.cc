#include "storage/glob.h"

#include <fnmatch.h>

#include <algorithm>
#include <set>
#include <span>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"
#include "base/status.h"
#include "splitmeta/split_planner.h"

namespace jobtracker {
namespace {

constexpr size_t kMaxAlternatives = 10'000;

std::vector<std::string> PartsOf(const std::string& path) {
  return absl::StrSplit(path, '/', absl::SkipEmpty());
}

absl::Status Match(FileSystem& fs, const std::string& path,
                   std::span<const std::string> parts,
                   std::set<std::string>& matches);

// `parts` starts with "**", which stands for any number of directories.
absl::Status MatchAnyDepth(FileSystem& fs, const std::string& directory,
                           std::span<const std::string> parts,
                           std::set<std::string>& matches) {
  RETURN_IF_ERROR(Match(fs, directory, parts.subspan(1), matches));
  absl::StatusOr<std::vector<std::string>> names = fs.List(directory);
  if (absl::IsNotFound(names.status())) return absl::OkStatus();
  RETURN_IF_ERROR(names.status());
  for (const std::string& name : *names) {
    if (IsHidden(name)) continue;
    RETURN_IF_ERROR(Match(fs, JoinPath(directory, name), parts, matches));
  }
  return absl::OkStatus();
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
  if (parts.front() == "**") return MatchAnyDepth(fs, path, parts, matches);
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

// Makes each ** a whole part: "a**b" becomes "a{*,*/**/*}b". A last one becomes
// "*", since Find reads a matching directory to any depth.
std::string SpellOutDoubleStars(const std::string& pattern) {
  std::vector<std::string> parts = PartsOf(pattern);
  for (std::string& part : parts) {
    if (part == "**") continue;
    const bool starts_part = part.starts_with("**");
    part = absl::StrCat(starts_part ? "**/" : "",
                        absl::StrReplaceAll(starts_part ? part.substr(1) : part,
                                            {{"**", "{*,*/**/*}"}}));
  }
  if (!parts.empty() && parts.back() == "**") parts.back() = "*";
  return absl::StrJoin(parts, "/");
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
    if (MatchesAnyDepth(globs[i])) return true;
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
    ASSIGN_OR_RETURN(const std::set<std::string> spellings,
                     ExpandBraces(SpellOutDoubleStars(alternative)));
    for (const std::string& spelling : spellings) {
      RETURN_IF_ERROR(Match(fs, root + "/", PartsOf(spelling), matches));
    }
  }
  return std::vector(matches.begin(), matches.end());
}

}  // namespace jobtracker
