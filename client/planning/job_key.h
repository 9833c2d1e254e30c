// How a submission with a key is told from another job with the same key.

#ifndef CLIENT_PLANNING_JOB_KEY_H_
#define CLIENT_PLANNING_JOB_KEY_H_

#include <string>

#include "absl/status/statusor.h"
#include "client/connection/connection.h"
#include "client/planning/job_request.h"

namespace jobtracker {

// For JobSpec.request_digest. It goes by the flags alone, so it stays the same
// when the input grows, or the output appears.
std::string DigestOf(const JobRequest& request);

// The job that the same request has made before. kNotFound if its key is free.
absl::StatusOr<v1::JobStatus> FindEarlierSubmission(Connection& tracker,
                                                    const JobRequest& request);

}  // namespace jobtracker

#endif  // CLIENT_PLANNING_JOB_KEY_H_
