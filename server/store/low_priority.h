#ifndef SERVER_STORE_LOW_PRIORITY_H_
#define SERVER_STORE_LOW_PRIORITY_H_

#include <sys/resource.h>
#include <unistd.h>

#include <cstddef>
#include <future>
#include <system_error>

namespace jobtracker {

// Calls `work`, and waits for it. If it has to go through many `bytes`, it runs
// at a lower priority, so that heartbeats get the CPU first. That takes a
// thread of its own, since no thread may raise its priority again.
template <typename Work>
auto AtLowPriority(size_t bytes, Work work) {
  constexpr size_t kFewestBytes = 1 << 20;
  // A tenth of another thread's share. With less, a busy machine could stall
  // the work while it holds a lock.
  constexpr int kAddedNiceness = 10;
  if (bytes < kFewestBytes) return work();
  const auto run = [&work] {
    setpriority(PRIO_PROCESS, gettid(),
                getpriority(PRIO_PROCESS, 0) + kAddedNiceness);
    return work();
  };
  std::future<decltype(work())> result;
  try {
    result = std::async(std::launch::async, run);
  } catch (const std::system_error&) {
    return work();  // No thread can be had.
  }
  return result.get();
}

}  // namespace jobtracker

#endif  // SERVER_STORE_LOW_PRIORITY_H_
