#ifndef STORAGE_DISK_SEQUENTIAL_FILE_H_
#define STORAGE_DISK_SEQUENTIAL_FILE_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "storage/file_system.h"

namespace jobtracker {

// A file of this machine that is read once, in order, so it may be a pipe. "-"
// is standard input.
absl::StatusOr<std::unique_ptr<InputStream>> OpenSequentialFile(
    const std::string& path);

}  // namespace jobtracker

#endif  // STORAGE_DISK_SEQUENTIAL_FILE_H_
