#ifndef STORAGE_DISK_SERVED_FILE_SYSTEM_H_
#define STORAGE_DISK_SERVED_FILE_SYSTEM_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/data_directory.h"
#include "storage/file_system.h"

namespace jobtracker {

// This host's data directories, as node:// shows them. The kernel keeps every
// path inside the directory that it starts in, whatever links it meets and
// whatever is renamed meanwhile. Only regular files can be read.
//
// The directories above them appear to hold nothing else. Paths are
// node://HOST/PATH, with a clean PATH; HOST is not looked at.
class ServedFileSystem : public FileSystem {
 public:
  struct Root {
    DataDirectory directory;
    // With no link in it, so that a link put in its place later leads nowhere.
    std::string real_path;
  };

  // Makes the path absolute and clean, and checks that it can be served.
  static absl::StatusOr<Root> Locate(const DataDirectory& given);

  // Opens the directories, so make one anew to see a disk that has been mounted
  // since.
  static std::unique_ptr<ServedFileSystem> Make(std::span<const Root> roots);

  // For one search, and not thread-safe. `keep_alive` is called for each name
  // that it looks at, and can stop it.
  static std::unique_ptr<FileSystem> MakeForSearch(
      std::span<const Root> roots, std::function<absl::Status()> keep_alive);

  // Adds to a file that has `offset` bytes, or makes it if that is 0.
  virtual absl::Status Append(const std::string& path, int64_t offset,
                              absl::string_view bytes, bool sync) = 0;
};

}  // namespace jobtracker

#endif  // STORAGE_DISK_SERVED_FILE_SYSTEM_H_
