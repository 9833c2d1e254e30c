// Jobs and their tasks, as the API shows them.

#ifndef SERVER_CONVERT_JOB_VIEWS_H_
#define SERVER_CONVERT_JOB_VIEWS_H_

#include <vector>

#include "absl/status/statusor.h"
#include "jobtracker/v1/job_service.pb.h"
#include "scheduler/cluster/cluster.h"
#include "server/store/records.pb.h"

namespace jobtracker {

// As stored. It counts only finished maps as progress.
v1::JobStatus StatusOf(const records::JobSummary& summary);
// For a job in the scheduler. A job leaves it when its end is stored, and until
// then no one is told of that end.
v1::JobStatus LiveStatusOf(const Cluster& cluster, const JobInProgress& job);

absl::StatusOr<v1::ListTasksResponse> TasksOf(
    const JobInProgress& job, const v1::ListTasksRequest& request);
// As many of a job's attempts as a page can show, however large the job is.
struct RecentAttempts {
  // Of maps and reduces: the latest, and older ones that still run.
  std::vector<v1::Attempt> latest;
  bool are_all = true;
  // The last few, and how many there were.
  std::vector<v1::Attempt> failed;
  size_t failures = 0;
  // The last failure of each of the last few maps and reduces that were given
  // up.
  std::vector<v1::Attempt> given_up;
};
RecentAttempts RecentAttemptsOf(const JobInProgress& job);

v1::JobExplanation ExplanationOf(const Cluster& cluster,
                                 const JobInProgress& job);

// Only the parts that an ended job has too: its hosts without a worker, and the
// costs that were kept at its end.
v1::JobExplanation LastingExplanationOf(const Cluster& cluster,
                                        const JobInProgress& job);

}  // namespace jobtracker

#endif  // SERVER_CONVERT_JOB_VIEWS_H_
