#ifndef STORAGE_GLOB_H_
#define STORAGE_GLOB_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "storage/file_system.h"

namespace jobtracker {

// FileSystem::Glob, for a file system with no globbing of its own. `pattern`
// starts with "/", and is relative to `root`, such as "hdfs://prod".
absl::StatusOr<std::vector<std::string>> GlobByListing(
    FileSystem& fs, const std::string& root, const std::string& pattern);

}  // namespace jobtracker

#endif  // STORAGE_GLOB_H_
