#ifndef SERVER_JOBS_JOB_QUERIES_H_
#define SERVER_JOBS_JOB_QUERIES_H_

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "jobtracker/v1/job_service.pb.h"
#include "server/convert/job_views.h"
#include "server/jobs/history.h"
#include "server/runtime/tracker_loop.h"
#include "server/store/store.h"

namespace jobtracker {

absl::StatusOr<JobId> ReadJobId(const std::string& text);

// Answers questions about a job, whether it is in the scheduler or in history.
class JobQueries {
 public:
  JobQueries(TrackerLoop& loop, Store& store, History& history,
             const v1::Credential& caller)
      : loop_(loop), store_(store), history_(history), caller_(caller) {}

  // Parses the ID, and checks that the caller may see that job. The methods
  // that take a JobId do not check again.
  absl::StatusOr<JobId> Authorize(const std::string& job_id);

  absl::StatusOr<v1::JobStatus> Status(const JobId& id);
  absl::StatusOr<RecentAttempts> Attempts(const JobId& id);
  absl::StatusOr<v1::ListTasksResponse> Tasks(
      const JobId& id, const v1::ListTasksRequest& request);
  absl::StatusOr<v1::JobExplanation> Explanation(const JobId& id);
  absl::StatusOr<v1::ReadLogResponse> Log(const v1::ReadLogRequest& request);

 private:
  bool MaySeeJobsOf(const std::string& user) const;
  absl::StatusOr<std::string> OwnerOf(const JobId& id);

  // `view(Cluster, JobInProgress)`, or nothing if the job is not in the
  // scheduler.
  template <typename T, typename View>
  absl::StatusOr<std::optional<T>> IfLive(const JobId& id, View view);
  // `view(JobInProgress, is_stored)`, wherever the job is. `is_stored` says
  // that it comes from the store.
  template <typename T, typename View>
  absl::StatusOr<T> Inspect(const JobId& id, View view);

  TrackerLoop& loop_;
  Store& store_;
  History& history_;
  const v1::Credential& caller_;
};

}  // namespace jobtracker

#endif  // SERVER_JOBS_JOB_QUERIES_H_
