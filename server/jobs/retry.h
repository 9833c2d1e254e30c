#ifndef SERVER_JOBS_RETRY_H_
#define SERVER_JOBS_RETRY_H_

#include <string>

#include "absl/status/status.h"
#include "jobtracker/v1/job_service.pb.h"
#include "server/jobs/uploads.h"
#include "server/limits.h"
#include "server/runtime/tracker_loop.h"

namespace jobtracker {

// Starts the next run of a failed or killed job. Does nothing if the job has
// been retried since the request's run. `caller` is a credential's name.
// `upload` is read only if the request has files.
absl::Status RetryJob(TrackerLoop& loop, const Limits& limits, const JobId& id,
                      const v1::RetryJobWithFilesRequest& request,
                      const std::string& caller, const Upload& upload);

}  // namespace jobtracker

#endif  // SERVER_JOBS_RETRY_H_
