#ifndef STORAGE_FIND_H_
#define STORAGE_FIND_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "storage/file_system.h"

namespace jobtracker {

// Whether the path has the name of a job's part file.
bool NamesPart(const std::string& path);

// Whether a directory with these names is the output of a job that is still
// running, or that has failed.
bool IsUnfinishedOutput(const std::vector<std::string>& names);

// FileSystem::Find, by the file system's other operations.
absl::Status FindByListing(FileSystem& fs, const std::string& pattern,
                           const FindOptions& options, FoundFileSink take);

}  // namespace jobtracker

#endif  // STORAGE_FIND_H_
