// `jobtracker splits ...`

#ifndef CLI_COMMANDS_SPLITS_COMMANDS_H_
#define CLI_COMMANDS_SPLITS_COMMANDS_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "cli/commands/remote.h"
#include "client/planning/input_request.h"
#include "client/planning/staging.h"

namespace jobtracker::cli {

struct ShowSplitsFlags {
  std::string directory;
  bool decode_all = false;
  bool json = false;
};

struct PlanSplitsFlags : RemoteFlags {
  // The input comes from one of these two.
  InputRequest input;
  std::string staging_dir;
  std::vector<std::string> definitions;  // KEY=VALUE
  std::string out;
};

absl::Status ShowSplits(const ShowSplitsFlags& flags);
absl::Status PlanSplitsInto(const PlanSplitsFlags& flags);

// Prints `files` as `splits show` does.
absl::Status PrintSplits(const SplitFiles& files, const ShowSplitsFlags& flags);

}  // namespace jobtracker::cli

#endif  // CLI_COMMANDS_SPLITS_COMMANDS_H_
