#include "worker/attempt/thread_pool.h"

#include <utility>

namespace jobtracker {

ThreadPool::~ThreadPool() {
  const MutexLock lock(mutex_);
  is_ending_ = true;
  for (Thread& thread : threads_) thread.changed.notify_one();
}

std::future<void> ThreadPool::Run(std::function<Sequel()> work) {
  Thread* chosen = nullptr;
  std::future<void> ended;
  {
    const MutexLock lock(mutex_);
    if (idle_.empty()) {
      std::list<Thread> added(1);
      Thread& own = added.front();
      own.thread = std::jthread([this, &own] { Serve(own); });
      threads_.splice(threads_.end(), added);
      idle_.push_back(&own);
    }
    chosen = idle_.back();
    chosen->ended = {};
    ended = chosen->ended.get_future();
    chosen->work = std::move(work);
    idle_.pop_back();
  }
  chosen->changed.notify_one();
  return ended;
}

void ThreadPool::Serve(Thread& own) {
  while (true) {
    std::function<Sequel()> work;
    {
      const MutexLock lock(mutex_);
      while (!own.work && !is_ending_) own.changed.wait(mutex_);
      if (!own.work) return;
      work = std::exchange(own.work, nullptr);
    }
    const Sequel sequel = work();
    own.ended.set_value();
    {
      const MutexLock lock(mutex_);
      idle_.push_back(&own);
    }
    sequel();
  }
}

}  // namespace jobtracker
