#ifndef WORKER_DISK_DISK_WATCH_H_
#define WORKER_DISK_DISK_WATCH_H_

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "absl/status/status.h"
#include "base/clock.h"
#include "base/files.h"
#include "base/mailbox.h"
#include "base/mutex.h"
#include "splitmeta/ids.h"
#include "worker/disk/disk_room.h"
#include "worker/disk/work_directory.h"
#include "worker/shuffle/map_output_store.h"

namespace jobtracker {

// Checks a worker's work directory, on a thread of its own and whenever an
// attempt fails. It finds out when the directory is full, gone or read-only,
// whose fault that is, and when it is over. Thread-safe; any call may have to
// wait for the disk.
class DiskWatch {
 public:
  // What keeps the worker from running tasks.
  struct Problem {
    bool operator==(const Problem&) const = default;

    // Empty if nothing does.
    std::string text;
    // The disk counts as full, but still has room for the little that a job's
    // commit or abort writes.
    bool can_end_jobs = false;
  };

  // These are called on any thread, and must not block.
  struct Listener {
    // A problem has begun, changed or ended.
    std::function<void(Problem)> on_problem;
    // Files were removed, and the directory has been recreated.
    std::function<void(WorkDirectory::Loss)> on_loss;
  };

  struct Attempt {
    // Its own files, and those that its job's attempts share.
    std::vector<std::string> paths;
    std::string job_directory;
    // Called if it is the one that fills the disk.
    std::function<void()> stop;
  };

  // What the disk had to do with an attempt's failure.
  struct Verdict {
    enum Kind { kNothing, kWorkersFault, kFilledTheDisk };

    Kind kind = kNothing;
    std::string problem;
  };

  DiskWatch(WorkDirectory& directory, MapOutputStore& map_outputs,
            Listener listener);
  ~DiskWatch();

  void Begin(const AttemptId& id, Attempt attempt);
  // Whether the attempt's files were removed while it ran.
  bool HasLostFiles(const AttemptId& id);
  // Call it before the attempt's files are removed.
  Verdict End(const AttemptId& id, bool has_failed);

 private:
  struct Watched {
    Attempt attempt;
    Verdict verdict;
    bool has_lost_files = false;
  };

  void WatchUntilStopped();
  void Check() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  // Recreates the directory if it is gone, and marks the running attempts as
  // affected.
  absl::Status RestoreDirectory() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  Problem Examine(std::optional<JobId>& culprit)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  // Stops the largest attempt of the job that has filled the disk, if one has.
  std::optional<JobId> StopCulprit(const DiskRoom& room, DiskUnit scarce,
                                   const std::string& problem)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void ForgetJobsThatAreGone() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  WorkDirectory& directory_;
  MapOutputStore& map_outputs_;
  const Listener listener_;

  Mutex mutex_;
  std::map<AttemptId, Watched> attempts_ ABSL_GUARDED_BY(mutex_);
  // For each job with files here, the most space that was free when one of
  // its attempts began.
  std::map<JobId, DiskSpace> room_of_job_ ABSL_GUARDED_BY(mutex_);
  Problem problem_ ABSL_GUARDED_BY(mutex_);
  Time problem_seen_ ABSL_GUARDED_BY(mutex_);

  StopSignal stop_;
  std::thread thread_;
};

}  // namespace jobtracker

#endif  // WORKER_DISK_DISK_WATCH_H_
