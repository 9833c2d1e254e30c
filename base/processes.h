// For starting other processes.

#ifndef BASE_PROCESSES_H_
#define BASE_PROCESSES_H_

#include <string>

#include "absl/status/statusor.h"
#include "base/files.h"

namespace jobtracker {

// The path of a file that comes with this program: beside it, as in the build
// directory, or installed in ../`directory`/jobtracker. Empty if it is missing.
std::string FindOwnFile(const std::string& name, const std::string& directory);

// Returns the end for the other process, and leaves ours in `ours`.
absl::StatusOr<UniqueFd> MakeSocketPair(UniqueFd& ours);

// Such as "ended with exit status 3".
std::string DescribeExit(int wait_status);

}  // namespace jobtracker

#endif  // BASE_PROCESSES_H_
