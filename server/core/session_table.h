#ifndef SERVER_CORE_SESSION_TABLE_H_
#define SERVER_CORE_SESSION_TABLE_H_

#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "base/mutex.h"
#include "scheduler/workers/worker.h"

namespace jobtracker {

// The answer to a worker whose session is unknown, or is another credential's.
inline absl::Status SessionIsOver() {
  return absl::NotFoundError("the session is over; register again");
}

// Which jobs each worker holds attempts of. It is a copy of the scheduler's
// state that other threads can read, so that serving a job's files does not
// involve the event loop. Thread-safe.
class SessionTable {
 public:
  // Call it for a new worker, and for one whose attempts have changed before it
  // is told of them.
  void Update(const Worker& worker);
  void Remove(SessionId session);

  // Whether the session is this credential's, and holds an attempt of the job.
  absl::Status CheckHolds(SessionId session, const std::string& credential,
                          const JobId& job) const;

 private:
  struct Entry {
    std::string credential;
    // Until the first heartbeat to this tracker, `jobs` may be incomplete.
    bool has_reported = false;
    // One for each attempt.
    std::vector<JobId> jobs;
  };

  mutable Mutex mutex_;
  absl::flat_hash_map<SessionId, Entry> sessions_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace jobtracker

#endif  // SERVER_CORE_SESSION_TABLE_H_
