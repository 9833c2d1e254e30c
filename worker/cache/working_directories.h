#ifndef WORKER_CACHE_WORKING_DIRECTORIES_H_
#define WORKER_CACHE_WORKING_DIRECTORIES_H_

#include <sys/types.h>

#include <atomic>
#include <string>

#include "absl/status/status.h"
#include "worker/cache/spare_directories.h"

namespace jobtracker {

// Makes the working directories of one job's commands, where they run as the
// worker's own user. Thread-safe.
class WorkingDirectories {
 public:
  ~WorkingDirectories() { RemoveSpares(); }

  // The directory is empty, and like a new one.
  absl::Status Make(const std::string& path);
  // Empties a directory that Make has made, and leaves it for a later call to
  // rename. Returns false for any other, and if a task has changed it much.
  bool Recycle(const std::string& path);
  void RemoveSpares();

 private:
  SpareDirectories spares_;
  // Of a new directory.
  std::atomic<mode_t> mode_ = 0;
};

}  // namespace jobtracker

#endif  // WORKER_CACHE_WORKING_DIRECTORIES_H_
