#ifndef CLIENT_PLANNING_INPUT_FILES_H_
#define CLIENT_PLANNING_INPUT_FILES_H_

#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "splitmeta/split_planner.h"
#include "storage/file_systems.h"

namespace jobtracker {

// The files that `inputs` stand for: each is a file, a directory or a glob.
absl::StatusOr<std::vector<InputFile>> ListInputFiles(
    FileSystems& file_systems, std::span<const std::string> inputs,
    const FindOptions& options);

// The warning for a host that --skip-missing-hosts has passed over.
std::string WarnOfSkippedHost(const absl::Status& why);

// Whether the name is that of an archive or a binary format, which Hadoop would
// read as text.
bool LooksBinary(absl::string_view path);

}  // namespace jobtracker

#endif  // CLIENT_PLANNING_INPUT_FILES_H_
