// Takes in new jobs: stores their files and builds their tasks, all on the
// caller's thread.

#ifndef SERVER_JOBS_SUBMISSION_H_
#define SERVER_JOBS_SUBMISSION_H_

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "jobtracker/v1/job_service.pb.h"
#include "server/jobs/uploads.h"
#include "server/limits.h"
#include "server/runtime/tracker_loop.h"

namespace jobtracker {

// Whether they are within their limits. No error quotes them.
absl::Status CheckJobSecrets(const v1::JobSecrets& secrets);

// Returns once the job is stored, now or by an earlier call. `first` is the
// call's first message, with the caller's name in its spec. kAlreadyExists if
// another job has its key.
absl::Status AcceptJob(TrackerLoop& loop, const Limits& limits, const JobId& id,
                       const v1::SubmitJobRequest& first, const Upload& upload);

// As the API's GetJobByKey. Returns once that job is stored.
absl::StatusOr<JobId> FindJobByKey(TrackerLoop& loop, const std::string& user,
                                   const v1::GetJobByKeyRequest& request);

}  // namespace jobtracker

#endif  // SERVER_JOBS_SUBMISSION_H_
