// `jobtracker sim`.

#ifndef CLI_COMMANDS_SIM_COMMAND_H_
#define CLI_COMMANDS_SIM_COMMAND_H_

#include <optional>
#include <string>

#include "absl/status/status.h"
#include "base/time.h"
#include "scheduler/config.h"

namespace jobtracker::cli {

struct SimFlags {
  std::string scenario;
  std::optional<std::string> policy;
  std::optional<Duration> delay;
  std::string trace;
  std::string timeline;
  bool json = false;
};

absl::Status Simulate(const SimFlags& flags);

}  // namespace jobtracker::cli

#endif  // CLI_COMMANDS_SIM_COMMAND_H_
