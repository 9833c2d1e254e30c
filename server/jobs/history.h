#ifndef SERVER_JOBS_HISTORY_H_
#define SERVER_JOBS_HISTORY_H_

#include <memory>

#include "absl/status/statusor.h"
#include "jobtracker/v1/job_service.pb.h"
#include "server/config.h"
#include "server/jobs/ended_job_cache.h"
#include "server/runtime/tracker_loop.h"
#include "server/store/records.pb.h"
#include "server/store/store.h"

namespace jobtracker {

// Jobs that have ended, which live in the store alone. Thread-safe.
class History {
 public:
  explicit History(Store& store) : store_(store) {}

  // These are kNotFound for an unknown job.
  absl::StatusOr<records::JobRecord> Find(const JobId& id);
  absl::StatusOr<std::shared_ptr<const JobInProgress>> Load(const JobId& id);

  // As last stored, jobs that have not ended included.
  absl::StatusOr<v1::ListJobsResponse> List(const v1::ListJobsRequest& request);

  // The same, oldest first, without the damaged ones.
  absl::Status ForEach(
      absl::FunctionRef<void(const JobId&, const records::JobRecord&)> visit);

  // Hands a job back to the scheduler, unless it is past `run` already.
  absl::Status Retry(TrackerLoop& tracker, const Limits& limits,
                     const JobId& id, int run);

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
