#include "worker/attempt/thread_pool.h"

#include <utility>

namespace jobtracker {

ThreadPool::~ThreadPool() {
  const MutexLock lock(mutex_);
  is_ending_ = true;
  changed_.notify_all();
}

std::future<void> ThreadPool::Run(std::function<void()> work) {
  std::future<void> done;
  {
    const MutexLock lock(mutex_);
    if (idle_threads_ == waiting_.size()) {
      threads_.emplace_back([this] { Serve(); });
      ++idle_threads_;
    }
    // An exception ends the program, as it does on any thread. Otherwise it
    // would lie unseen in the future.
    done =
        waiting_.emplace_back([work = std::move(work)]() noexcept { work(); })
            .get_future();
  }
  changed_.notify_one();
  return done;
}

void ThreadPool::Serve() {
  while (true) {
    std::packaged_task<void()> work;
    {
      const MutexLock lock(mutex_);
      while (waiting_.empty() && !is_ending_) changed_.wait(mutex_);
      if (waiting_.empty()) return;
      work = std::move(waiting_.front());
      waiting_.pop_front();
      --idle_threads_;
    }
    work();
    const MutexLock lock(mutex_);
    ++idle_threads_;
  }
}

}  // namespace jobtracker
