// `jobtracker run` and `jobtracker submit`.

#ifndef CLI_COMMANDS_SUBMIT_COMMANDS_H_
#define CLI_COMMANDS_SUBMIT_COMMANDS_H_

#include <string>

#include "absl/status/status.h"
#include "cli/commands/remote.h"
#include "client/planning/job_request.h"

namespace jobtracker::cli {

struct RunFlags {
  JobRequest job;
  bool json = false;
  int workers = 1;
  int slots = 0;  // Zero shares this machine's cores among the workers.
  std::string hadoop_classpath;
};

struct SubmitFlags : RemoteFlags {
  JobRequest job;
  bool wait = false;
};

absl::Status Run(const RunFlags& flags);
absl::Status Submit(const SubmitFlags& flags);

}  // namespace jobtracker::cli

#endif  // CLI_COMMANDS_SUBMIT_COMMANDS_H_
