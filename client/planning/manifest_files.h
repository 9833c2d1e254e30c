#ifndef CLIENT_PLANNING_MANIFEST_FILES_H_
#define CLIENT_PLANNING_MANIFEST_FILES_H_

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "splitmeta/split_planner.h"
#include "storage/file_systems.h"

namespace jobtracker {

// The fields are as in InputRequest.
struct ManifestOptions {
  bool will_be_read = true;
  bool skip_missing_hosts = false;
  std::function<void(std::string)> warn = [](const std::string&) {};
};

// Looks at the splits' files. It gives each split its file's identity, and a
// length in place of a negative one, and removes those that are skipped.
// `line_of` names a split's line for an error.
absl::Status CompleteManifestSplits(
    FileSystems& file_systems, const ManifestOptions& options,
    absl::FunctionRef<std::string(size_t)> line_of,
    std::vector<PlannedSplit>& splits);

}  // namespace jobtracker

#endif  // CLIENT_PLANNING_MANIFEST_FILES_H_
