#ifndef STORAGE_FIND_H_
#define STORAGE_FIND_H_

#include <string>

#include "absl/status/status.h"
#include "storage/file_system.h"

namespace jobtracker {

// FileSystem::Find, by the file system's other operations.
absl::Status FindByListing(FileSystem& fs, const std::string& pattern,
                           const FindOptions& options, FoundFileSink take);

}  // namespace jobtracker

#endif  // STORAGE_FIND_H_
