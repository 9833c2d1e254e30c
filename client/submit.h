#ifndef CLIENT_SUBMIT_H_
#define CLIENT_SUBMIT_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/connection/connection.h"
#include "client/planning/job_request.h"
#include "client/upload.h"

namespace jobtracker {

// Returns once the job is accepted. The job's ID is issued first, so retries
// cannot make a second job. If its key is taken, the status is of that job.
absl::StatusOr<v1::JobStatus> SubmitJob(Connection& connection,
                                        const PreparedJob& job,
                                        const WarningSink& warn);

struct RetryOptions {
  // Local paths. Each replaces the shipped file of its name.
  std::vector<std::string> files;
  // As in RetryJobRequest.
  std::string retried_with;
};

// Starts the next run of a job that has ended with `status`. If it had
// delegation tokens, it gets new ones.
absl::StatusOr<v1::JobStatus> StartNextRun(Connection& connection,
                                           const v1::JobStatus& status,
                                           const RetryOptions& options,
                                           const WarningSink& warn);

// An admin can read any job, but must not run its code, nor ask the services
// that it names for tokens.
absl::StatusOr<bool> IsCallersJob(Connection& connection,
                                  const std::string& job_id);

// These two give what the job's last plan or retry has left.
absl::Status ReadSubmittedFile(Connection& connection,
                               const std::string& job_id,
                               const std::string& name, PieceSink take);
absl::StatusOr<v1::JobSpec> ReadSubmittedSpec(Connection& connection,
                                              const std::string& job_id);

}  // namespace jobtracker

#endif  // CLIENT_SUBMIT_H_
