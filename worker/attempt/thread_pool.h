#ifndef WORKER_ATTEMPT_THREAD_POOL_H_
#define WORKER_ATTEMPT_THREAD_POOL_H_

#include <cstddef>
#include <deque>
#include <functional>
#include <future>
#include <thread>
#include <vector>

#include "base/mutex.h"

namespace jobtracker {

// Gives each piece of work a thread at once, and keeps the thread for the next:
// a new one would add several percent to a short task's time. Thread-safe.
class ThreadPool {
 public:
  // Waits for all work to end.
  ~ThreadPool();

  // Throws if no thread is idle and it cannot start one.
  std::future<void> Run(std::function<void()> work);

 private:
  void Serve();

  Mutex mutex_;
  CondVar changed_;
  std::deque<std::packaged_task<void()>> waiting_ ABSL_GUARDED_BY(mutex_);
  size_t idle_threads_ ABSL_GUARDED_BY(mutex_) = 0;
  bool is_ending_ ABSL_GUARDED_BY(mutex_) = false;
  // Last, so that they are joined while the other members still exist.
  std::vector<std::jthread> threads_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace jobtracker

#endif  // WORKER_ATTEMPT_THREAD_POOL_H_
