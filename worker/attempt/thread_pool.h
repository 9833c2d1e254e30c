#ifndef WORKER_ATTEMPT_THREAD_POOL_H_
#define WORKER_ATTEMPT_THREAD_POOL_H_

#include <functional>
#include <future>
#include <list>
#include <thread>
#include <vector>

#include "base/mutex.h"

namespace jobtracker {

// Gives each piece of work a thread at once, and keeps the thread for the next:
// a new one would add several percent to a short task's time. Thread-safe.
class ThreadPool {
 public:
  // Its thread runs this after the work has ended, when it counts as idle. So
  // work that a sequel starts needs no other thread to be woken. A sequel must
  // not wait for work that has yet to end.
  using Sequel = std::function<void()>;

  // Waits for all work and sequels to end.
  ~ThreadPool();

  // Throws if no thread is idle and it cannot start one.
  std::future<void> Run(std::function<Sequel()> work);

 private:
  struct Thread {
    // Empty while it is idle.
    std::function<Sequel()> work;
    std::promise<void> ended;
    CondVar changed;
    // Last, so that it is joined while the other members still exist.
    std::jthread thread;
  };

  void Serve(Thread& own);

  Mutex mutex_;
  // The last is used first, since the processor's cache still has its memory.
  std::vector<Thread*> idle_ ABSL_GUARDED_BY(mutex_);
  bool is_ending_ ABSL_GUARDED_BY(mutex_) = false;
  // Last, so that they are joined while the other members still exist.
  std::list<Thread> threads_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace jobtracker

#endif  // WORKER_ATTEMPT_THREAD_POOL_H_
