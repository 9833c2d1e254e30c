#include "cli/commands/remote.h"

#include <chrono>
#include <thread>

#include "base/clock.h"

namespace jobtracker::cli {

absl::StatusOr<std::unique_ptr<Connection>> Connect(
    const ConnectionOptions& options) {
  const Time deadline = Now() + std::chrono::seconds(2);
  while (true) {
    auto connection = Connection::Open(options);
    if (!absl::IsNotFound(connection.status()) || Now() > deadline) {
      return connection;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
}

}  // namespace jobtracker::cli
