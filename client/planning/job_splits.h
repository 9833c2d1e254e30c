#ifndef CLIENT_PLANNING_JOB_SPLITS_H_
#define CLIENT_PLANNING_JOB_SPLITS_H_

#include "absl/status/status.h"
#include "client/planning/job_request.h"
#include "splitmeta/job_conf.h"

namespace jobtracker {

// Gives a job its split files, and all that follows from where its input is.
// Its spec must have its output and its command already.
absl::Status AddSplits(const JobRequest& request, const JobConf& conf,
                       const TrackerSource& tracker, PreparedJob& job);

}  // namespace jobtracker

#endif  // CLIENT_PLANNING_JOB_SPLITS_H_
