#ifndef STORAGE_WATCHED_FILE_SYSTEM_H_
#define STORAGE_WATCHED_FILE_SYSTEM_H_

#include <functional>
#include <memory>

#include "absl/status/status.h"
#include "storage/file_system.h"

namespace jobtracker {

// Wraps `fs`, and calls `watcher` before each operation. An error from it fails
// the operation. This lets a long run of operations report progress and be
// cancelled.
std::unique_ptr<FileSystem> Watch(FileSystem& fs,
                                  std::function<absl::Status()> watcher);

}  // namespace jobtracker

#endif  // STORAGE_WATCHED_FILE_SYSTEM_H_
