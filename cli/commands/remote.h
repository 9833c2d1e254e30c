// What all commands that call a tracker share.

#ifndef CLI_COMMANDS_REMOTE_H_
#define CLI_COMMANDS_REMOTE_H_

#include <memory>

#include "absl/status/statusor.h"
#include "client/connection/connection.h"
#include "client/node/node_file_systems.h"

namespace jobtracker::cli {

struct RemoteFlags {
  ConnectionOptions connection;
  bool json = false;
};

// Opens the connection. Waits a moment for the access file, which a tracker
// that has only just been started may not have written yet.
absl::StatusOr<std::unique_ptr<Connection>> Connect(
    const ConnectionOptions& options);

// For a command that may need no tracker: it connects at the first call.
TrackerSource ConnectWhenNeeded(ConnectionOptions options);

}  // namespace jobtracker::cli

#endif  // CLI_COMMANDS_REMOTE_H_
