#ifndef SERVER_JOBS_HISTORY_H_
#define SERVER_JOBS_HISTORY_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "jobtracker/v1/job_service.pb.h"
#include "server/config.h"
#include "server/jobs/ended_job_cache.h"
#include "server/runtime/tracker_loop.h"
#include "server/store/records.pb.h"
#include "server/store/store.h"

namespace jobtracker {

// kNotFound for an unknown job.
absl::StatusOr<records::JobRecord> FindJobRecord(Store& store, const JobId& id);

// Reads jobs from the store, which is the only place that has the ended ones.
// Thread-safe.
class History {
 public:
  explicit History(Store& store) : store_(store) {}

  // These are kNotFound for an unknown job.
  absl::StatusOr<records::JobRecord> Find(const JobId& id) {
    return FindJobRecord(store_, id);
  }
  absl::StatusOr<std::shared_ptr<const JobInProgress>> Load(const JobId& id);

  // Frees the memory of jobs that Load has not been asked for lately.
  void ForgetIdleJobs();

 private:
  absl::StatusOr<EndedJobCache::Job> Build(const JobId& id,
                                           const records::JobRecord& record);

  // Only for reading.
  Store& store_;
  EndedJobCache cache_;
};

}  // namespace jobtracker

#endif  // SERVER_JOBS_HISTORY_H_
