#include "storage/path.h"

#include <algorithm>
#include <filesystem>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace jobtracker {

Path::Path(absl::string_view text) : path_(text) {
  const auto length = static_cast<size_t>(
      std::ranges::find_if_not(text, absl::ascii_isalnum) - text.begin());
  const absl::string_view scheme = text.substr(0, length);
  absl::string_view rest = text.substr(length);
  if (!scheme.empty() && absl::ConsumePrefix(&rest, "://")) {
    scheme_ = scheme;
    authority_ = rest.substr(0, rest.find('/'));
    path_ = rest.substr(authority_.size());
  } else if ((scheme == "file" || scheme == "hdfs" || scheme == "node") &&
             absl::StartsWith(rest, ":/")) {
    scheme_ = scheme;
    path_ = rest.substr(1);
  }
}

bool Path::IsOnSameFileSystem(const Path& other) const {
  if (is_local()) return other.is_local();
  return scheme_ == other.scheme_ && authority_ == other.authority_;
}

std::string Path::NormalizedPath() const {
  std::string normal =
      std::filesystem::path(absl::StrCat("/./", path_)).lexically_normal();
  if (normal.size() > 1 && normal.ends_with('/')) normal.pop_back();
  return normal;
}

std::string NodePath(absl::string_view host, absl::string_view path) {
  return absl::StrCat("node://", host, path);
}

std::string JoinPath(absl::string_view directory, absl::string_view name) {
  return absl::StrCat(absl::StripSuffix(directory, "/"), "/", name);
}

std::string ParentOf(const std::string& path) {
  const std::string parent = path.substr(0, path.rfind('/'));
  // The root, "/" or one such as "node://host/", keeps its slash.
  return Path(path).path().rfind('/') == 0 ? parent + "/" : parent;
}

std::string BaseName(const std::string& path) {
  return path.substr(path.rfind('/') + 1);
}

}  // namespace jobtracker
