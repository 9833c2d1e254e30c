#ifndef SERVER_JOBS_PLAN_H_
#define SERVER_JOBS_PLAN_H_

#include "absl/status/status.h"
#include "jobtracker/v1/job.pb.h"
#include "server/jobs/uploads.h"
#include "server/limits.h"
#include "server/runtime/tracker_loop.h"

namespace jobtracker {

// Stores the splits that an attempt has planned, and gives the job its maps.
// `planned` is as in the API's SubmitPlanRequest.
absl::Status AcceptPlan(TrackerLoop& loop, const Limits& limits,
                        SessionId session, const AttemptId& attempt,
                        const v1::JobSpec& planned, const Upload& upload);

}  // namespace jobtracker

#endif  // SERVER_JOBS_PLAN_H_
