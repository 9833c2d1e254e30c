#ifndef WORKER_CACHE_SPARE_DIRECTORIES_H_
#define WORKER_CACHE_SPARE_DIRECTORIES_H_

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/mutex.h"

namespace jobtracker {

// The paths of directories that a job's short attempts have emptied, and left
// for the next ones. Renaming a directory costs far less than removing it and
// making another. Thread-safe.
class SpareDirectories {
 public:
  void Add(std::string path) {
    const MutexLock lock(mutex_);
    paths_.push_back(std::move(path));
  }

  // The directory may be gone by now.
  std::optional<std::string> Take() {
    const MutexLock lock(mutex_);
    if (paths_.empty()) return std::nullopt;
    std::string path = std::move(paths_.back());
    paths_.pop_back();
    return path;
  }

 private:
  Mutex mutex_;
  std::vector<std::string> paths_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace jobtracker

#endif  // WORKER_CACHE_SPARE_DIRECTORIES_H_
