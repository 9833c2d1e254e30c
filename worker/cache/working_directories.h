#ifndef WORKER_CACHE_WORKING_DIRECTORIES_H_
#define WORKER_CACHE_WORKING_DIRECTORIES_H_

#include <sys/types.h>

#include <atomic>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "worker/cache/spare_directories.h"

namespace jobtracker {

// Makes the working directories of one job's commands, where they run as the
// worker's own user. Thread-safe.
class WorkingDirectories {
 public:
  // Spare ones are kept in `job_directory`, and go with it.
  explicit WorkingDirectories(std::string job_directory)
      : job_directory_(std::move(job_directory)) {}

  // The directory is empty, and like a new one.
  absl::Status Make(const std::string& path);
  // Empties a directory that Make has made, and keeps it for a later call.
  // Leaves any other, and one that a task has changed much.
  void Recycle(const std::string& path);

 private:
  const std::string job_directory_;
  SpareDirectories spares_;
  // Of a new directory.
  std::atomic<mode_t> mode_ = 0;
};

}  // namespace jobtracker

#endif  // WORKER_CACHE_WORKING_DIRECTORIES_H_
