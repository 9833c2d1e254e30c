// For starting other processes, and finding them.

#ifndef BASE_PROCESSES_H_
#define BASE_PROCESSES_H_

#include <sys/types.h>

#include <string>
#include <vector>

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

// Both are empty if the process is gone.
std::vector<pid_t> ThreadsOf(pid_t process);
std::vector<pid_t> ChildrenOf(pid_t process);

}  // namespace jobtracker

#endif  // BASE_PROCESSES_H_
