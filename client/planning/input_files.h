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
// Hidden names in a directory are left out. A subdirectory is an error unless
// `recursive`, since skipping it would silently lose input.
absl::StatusOr<std::vector<InputFile>> ListInputFiles(
    FileSystems& file_systems, std::span<const std::string> inputs,
    bool recursive);

// Whether the name is that of an archive or a binary format, which Hadoop would
// read as text.
bool LooksBinary(absl::string_view path);

}  // namespace jobtracker

#endif  // CLIENT_PLANNING_INPUT_FILES_H_
