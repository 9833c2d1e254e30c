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

// Whether only this process can read what OpenSequentialFile finds there, as
// with standard input or a pipe.
bool IsPipe(const std::string& path);

// Reads bytes that are in memory, and must outlive it.
std::unique_ptr<InputStream> OpenBytes(absl::string_view bytes);

}  // namespace jobtracker

#endif  // STORAGE_DISK_SEQUENTIAL_FILE_H_
