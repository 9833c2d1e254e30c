#include "worker/cache/working_directories.h"

#include <sys/stat.h>

#include <cstdio>

#include "base/files.h"
#include "base/status.h"
#include "storage/file_system.h"

namespace jobtracker {
namespace {

// Zero if it is missing.
mode_t ModeOf(const std::string& path) {
  struct stat info = {};
  return lstat(path.c_str(), &info) == 0 ? info.st_mode : 0;
}

}  // namespace

absl::Status WorkingDirectories::Make(const std::string& path) {
  const std::optional<std::string> spare = spares_.Take();
  if (spare && std::rename(spare->c_str(), path.c_str()) == 0) {
    return absl::OkStatus();
  }
  RETURN_IF_ERROR(LocalFileSystem().MakeDirectory(path));
  mode_ = ModeOf(path);
  return absl::OkStatus();
}

bool WorkingDirectories::Recycle(const std::string& path) {
  // A directory that has held many names stays large.
  constexpr size_t kMostNames = 32;
  if (ModeOf(path) != mode_) return false;
  const auto names = LocalFileSystem().List(path);
  if (!names.ok() || names->size() > kMostNames) return false;
  for (const std::string& name : *names) {
    if (!RemoveTree(JoinPath(path, name)).ok()) return false;
  }
  spares_.Add(path);
  return true;
}

void WorkingDirectories::RemoveSpares() {
  while (const std::optional<std::string> spare = spares_.Take()) {
    RemoveTree(*spare).IgnoreError();
  }
}

}  // namespace jobtracker
