// `jobtracker job list`

#ifndef CLI_COMMANDS_LIST_COMMAND_H_
#define CLI_COMMANDS_LIST_COMMAND_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "cli/commands/remote.h"

namespace jobtracker::cli {

// A field that is empty or zero leaves no job out.
struct JobListFlags : RemoteFlags {
  std::vector<std::string> states;
  std::string name;
  std::string user;
  std::string before;
  int limit = 0;
};

// Such as "failed", in either case.
absl::StatusOr<v1::JobState> ParseJobState(absl::string_view text);

absl::Status ListJobs(const JobListFlags& flags, Connection& tracker);

}  // namespace jobtracker::cli

#endif  // CLI_COMMANDS_LIST_COMMAND_H_
