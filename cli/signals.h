#ifndef CLI_SIGNALS_H_
#define CLI_SIGNALS_H_

#include <atomic>
#include <functional>
#include <thread>

namespace jobtracker::cli {

// Readies the process for running a tracker or a worker: SIGINT, SIGTERM and
// SIGHUP wait for a StopSignalHandler, a closed pipe or full file is an error
// instead of the end, and it may open all the files that the system allows.
// Call before any thread is started.
void PrepareToServe();

// Blocks until one of those signals comes, and returns it.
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
