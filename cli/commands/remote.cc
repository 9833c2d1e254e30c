#include "cli/commands/remote.h"

#include <chrono>
#include <mutex>
#include <thread>
#include <utility>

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

TrackerSource ConnectWhenNeeded(ConnectionOptions options) {
  struct State {
    std::once_flag once;
    absl::StatusOr<std::unique_ptr<Connection>> connection;
  };
  return [options = std::move(options),
          state = std::make_shared<State>()]() -> absl::StatusOr<Connection*> {
    std::call_once(state->once, [&] { state->connection = Connect(options); });
    RETURN_IF_ERROR(state->connection.status());
    return state->connection->get();
  };
}

}  // namespace jobtracker::cli
