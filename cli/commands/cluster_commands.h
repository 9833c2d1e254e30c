// `jobtracker cluster ...`

#ifndef CLI_COMMANDS_CLUSTER_COMMANDS_H_
#define CLI_COMMANDS_CLUSTER_COMMANDS_H_

#include <string>

#include "absl/status/status.h"
#include "cli/commands/remote.h"

namespace jobtracker::cli {

struct ClusterFlags : RemoteFlags {
  std::string host;  // For `drain`, `resume` and `retire`.
  std::string file;  // For `backup`.
};

absl::Status ShowCluster(const ClusterFlags& flags, Connection& tracker);
absl::Status ListWorkers(const ClusterFlags& flags, Connection& tracker);
absl::Status ListQueues(const ClusterFlags& flags, Connection& tracker);
absl::Status PrintWebLink(const ClusterFlags& flags, Connection& tracker);
absl::Status DrainHost(const ClusterFlags& flags, Connection& tracker);
absl::Status ResumeHost(const ClusterFlags& flags, Connection& tracker);
absl::Status RetireHost(const ClusterFlags& flags, Connection& tracker);
absl::Status ReloadConfig(const ClusterFlags& flags, Connection& tracker);
absl::Status BackUpStore(const ClusterFlags& flags, Connection& tracker);

}  // namespace jobtracker::cli

#endif  // CLI_COMMANDS_CLUSTER_COMMANDS_H_
