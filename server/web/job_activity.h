#ifndef SERVER_WEB_JOB_ACTIVITY_H_
#define SERVER_WEB_JOB_ACTIVITY_H_

#include "base/json.h"
#include "jobtracker/v1/job_service.pb.h"

namespace jobtracker {

// The job's status for the web page, without its counters. Its "activity" is
// its state, except that a job which has not ended and runs no task is
// "WAITING", or "STUCK" if it will wait until someone changes the cluster.
// "why" then gives the reason, if the explanation has one.
Json StatusWithActivity(const v1::JobExplanation& explanation);

bool RunsTasks(const v1::JobStatus& job);

}  // namespace jobtracker

#endif  // SERVER_WEB_JOB_ACTIVITY_H_
