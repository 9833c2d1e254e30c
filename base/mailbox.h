#ifndef BASE_MAILBOX_H_
#define BASE_MAILBOX_H_

#include <condition_variable>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "base/clock.h"

namespace jobtracker {

// Carries items from any threads to one.
template <typename T>
class Mailbox {
 public:
  // Drops the item if the mailbox is closed.
  void Push(T item) {
    {
      const std::lock_guard lock(mutex_);
      if (closed_) return;
      items_.push_back(std::move(item));
    }
    changed_.notify_one();
  }

  // Waits for an item or the deadline, and takes all that there are. Returns
  // nothing once the mailbox is closed and empty.
  std::optional<std::vector<T>> Take(Time deadline = kNever) {
    std::unique_lock lock(mutex_);
    const auto ready = [this] { return closed_ || !items_.empty(); };
    if (deadline == kNever) {
      changed_.wait(lock, ready);
    } else {
      changed_.wait_for(lock, deadline - Now(), ready);
    }
    if (closed_ && items_.empty()) return std::nullopt;
    return std::exchange(items_, {});
  }

  void Close() {
    const std::lock_guard lock(mutex_);
    closed_ = true;
    changed_.notify_one();
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<T> items_;
  bool closed_ = false;
};

// Lets a thread sleep between rounds of work, and be told to stop.
class StopSignal {
 public:
  void Raise() {
    const std::lock_guard lock(mutex_);
    raised_ = true;
    changed_.notify_all();
  }

  // Returns whether it was raised.
  bool WaitFor(Duration duration) {
    std::unique_lock lock(mutex_);
    return changed_.wait_for(lock, duration, [this] { return raised_; });
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  bool raised_ = false;
};

}  // namespace jobtracker

#endif  // BASE_MAILBOX_H_
