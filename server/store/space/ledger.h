#ifndef SERVER_STORE_SPACE_LEDGER_H_
#define SERVER_STORE_SPACE_LEDGER_H_

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "base/mutex.h"
#include "base/time.h"
#include "scheduler/types.h"
#include "server/store/space/job_index.h"
#include "splitmeta/ids.h"

namespace jobtracker {

// What one job takes of the store, in bytes of keys and values. Its "head" is
// its JobRecord, the row whose presence makes it an accepted job.
struct JobUsage {
  enum class State : uint8_t {
    kNoHead,  // It is being uploaded or deleted, or that was interrupted.
    kUnfinished,
    kEnded
  };

  int64_t stored() const { return head_bytes + task_file_bytes + record_bytes; }
  int64_t taken() const { return stored() + reserved_bytes; }
  bool succeeded() const { return job_state == JobState::kSucceeded; }

  JobId id;
  std::string user;
  State state = State::kNoHead;
  Time finish_time;
  // As its head has them, so that a search need not read the store.
  std::string name;
  JobState job_state = JobState::kPrep;

  int64_t head_bytes = 0;
  // As in SizeRecord.
  int64_t task_file_bytes = 0;
  int64_t record_bytes = 0;
  bool task_files_deleted = false;
  // Set aside for the rest of its upload, or for its unfinished tasks' records.
  int64_t reserved_bytes = 0;
};

// A number of bytes for each of the three bounds on the store.
struct PerBound {
  bool AnyPositive() const { return of_user > 0 || in_all > 0 || on_disk > 0; }

  int64_t of_user = 0;
  int64_t in_all = 0;
  int64_t on_disk = 0;
};

// The leader's account, in memory, of what each job and user takes of the
// store. Thread-safe.
class Ledger {
 public:
  // While one exists, no one else uploads, retries or deletes its job.
  class JobLock {
   public:
    JobLock(const JobLock&) = delete;
    JobLock& operator=(const JobLock&) = delete;
    ~JobLock() { ledger_.Release(job_); }

    const JobId& job() const { return job_; }

   private:
    friend class Ledger;
    JobLock(Ledger& ledger, const JobId& job) : ledger_(ledger), job_(job) {}

    Ledger& ledger_;
    const JobId job_;
  };

  struct Totals {
    int64_t ended_bytes = 0;
    // Includes uploads.
    int64_t unfinished_bytes = 0;
  };

  std::unique_ptr<JobLock> LockJob(const JobId& job);
  // Null if the job is locked already.
  std::unique_ptr<JobLock> TryLockJob(const JobId& job);

  // An unknown job has no head and takes nothing.
  JobUsage Find(const JobId& job) const;
  // The jobs in this state that are not locked.
  std::vector<JobUsage> List(JobUsage::State state) const;
  Totals Total() const;

  // These two are as in JobIndex, and know only the jobs that have a head.
  // `visit` must not use the ledger.
  void ForEach(const JobRange& range,
               absl::FunctionRef<bool(const JobUsage&)> visit) const;
  std::vector<JobId> LastEnded(const std::string& user, size_t most) const;

  void Update(const JobId& job, absl::FunctionRef<void(JobUsage&)> change);
  void Forget(const JobId& job);

  // By how much `more` bytes for this user would exceed each bound in `room`.
  // The user's bound and the store's apply to stored and reserved bytes alike.
  // The disk's is its free space, so it applies only to reserved bytes.
  PerBound Overrun(const std::string& user, int64_t more,
                   const PerBound& room) const;
  // Sets room aside for the job to grow to `size`, unless that overruns `room`.
  // Returns the overrun.
  PerBound Reserve(const JobId& job, const std::string& user, int64_t size,
                   const PerBound& room);

 private:
  void Release(const JobId& job);
  void UpdateLocked(const JobId& job, absl::FunctionRef<void(JobUsage&)> change)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  PerBound OverrunLocked(const std::string& user, int64_t more,
                         const PerBound& room) const
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  // `sign` is 1 to add the job to the sums and the index, and -1 to take it
  // out.
  void Count(const JobUsage& job, int sign)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  mutable Mutex mutex_;
  CondVar released_;
  std::map<JobId, JobUsage> jobs_ ABSL_GUARDED_BY(mutex_);
  JobIndex index_ ABSL_GUARDED_BY(mutex_);
  std::set<JobId> locked_ ABSL_GUARDED_BY(mutex_);
  std::map<std::string, int64_t> taken_by_user_ ABSL_GUARDED_BY(mutex_);
  Totals stored_ ABSL_GUARDED_BY(mutex_);
  int64_t reserved_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace jobtracker

#endif  // SERVER_STORE_SPACE_LEDGER_H_
