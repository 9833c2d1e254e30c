#ifndef CLI_SIGNALS_H_
#define CLI_SIGNALS_H_

#include <atomic>
#include <functional>
#include <thread>

namespace jobtracker::cli {

// Prepares the process to run a tracker or a worker. Blocks SIGINT, SIGTERM and
// SIGHUP, for the functions below. Ignores SIGPIPE and SIGXFSZ, so that such a
// write fails instead of killing the process. Raises the limit on open files.
// Call before any thread is started.
void PrepareToServe();

// Blocks until SIGINT, SIGTERM or SIGHUP comes, and returns it.
int AwaitStopSignal();

// Calls `handle` with each of those signals, on a thread of its own.
class StopSignalHandler {
 public:
  explicit StopSignalHandler(std::function<void(int signal)> handle);
  ~StopSignalHandler();

 private:
  std::atomic<bool> ended_ = false;
  std::thread thread_;
};

}  // namespace jobtracker::cli

#endif  // CLI_SIGNALS_H_
