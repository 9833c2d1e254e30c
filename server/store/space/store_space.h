#ifndef SERVER_STORE_SPACE_STORE_SPACE_H_
#define SERVER_STORE_SPACE_STORE_SPACE_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "base/mutex.h"
#include "server/limits.h"
#include "server/store/space/leader_store.h"

namespace jobtracker {

// Keeps the store within its bounds: decides whether a job has room, and which
// ended jobs give theirs up. Thread-safe.
class StoreSpace {
 public:
  struct Request {
    JobId job;
    std::string user;
    // The job's total size, including what it has stored already.
    int64_t size = 0;
    // If false, more bytes may follow, and the job may yet be refused as too
    // large. Less history is deleted for such a job.
    bool is_whole_size = false;
  };

  // Whether the scheduler has a job. The ledger can lag behind it.
  using IsActive = std::function<absl::StatusOr<bool>(const JobId&)>;

  using OnDeleted = std::function<void(const JobId&)>;

  StoreSpace(
      LeaderStore& store, IsActive is_active,
      OnDeleted on_deleted = [](const JobId&) {})
      : store_(store),
        is_active_(std::move(is_active)),
        on_deleted_(std::move(on_deleted)) {}

  // Sets room aside for a job that the caller has locked. Ended jobs are
  // deleted for it, but only if that makes enough room. Otherwise it is
  // kResourceExhausted.
  absl::Status Reserve(const Request& request);
  // Deletes the rows of a job that was not accepted. The caller has locked it.
  // If this fails, Tidy does it later.
  absl::Status Discard(const JobId& job);

  // Deletes the jobs that ended longest ago, down to the settings.
  absl::Status Expire(const HistorySettings& settings, Time now);
  // Call it often. Deletes abandoned uploads, makes room for running jobs to
  // grow, and gives unused room back to the disk.
  absl::Status Tidy();

 private:
  // What room is made for.
  enum class Need { kWholeJob, kPartOfJob, kRunningJobs };

  // How far new jobs may fill the store.
  PerBound RoomForNewJobs() const;
  // Returns whether it deleted anything. For a new job it does so only if that
  // makes up for all of `overrun`.
  absl::StatusOr<bool> MakeRoom(const std::string& user,
                                const PerBound& overrun, Need need)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(deletion_mutex_);
  absl::Status MakeRoomForRunningJobs()
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(deletion_mutex_);
  absl::Status Refusal(const Request& request, const PerBound& overrun) const;

  // Null if the job is in use, or no longer in the state that it was listed in.
  absl::StatusOr<std::unique_ptr<Ledger::JobLock>> LockIfIdle(
      const JobUsage& job);
  absl::Status DeleteIfIdle(std::span<const JobUsage> jobs)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(deletion_mutex_);
  absl::Status GiveRoomBack();

  LeaderStore& store_;
  const IsActive is_active_;
  const OnDeleted on_deleted_;
  // Held from choosing jobs until they are deleted, so that two callers do not
  // count on the same ones. A job that fits as things are never takes it.
  Mutex deletion_mutex_;
};

}  // namespace jobtracker

#endif  // SERVER_STORE_SPACE_STORE_SPACE_H_
