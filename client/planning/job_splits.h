#ifndef CLIENT_PLANNING_JOB_SPLITS_H_
#define CLIENT_PLANNING_JOB_SPLITS_H_

#include "absl/status/status.h"
#include "client/planning/job_request.h"
#include "client/planning/racks.h"

namespace jobtracker {

// For both, the job's spec must have its output and its command already.

// The checks that need no look at the input.
absl::Status CheckInputFlags(const JobRequest& request, PreparedJob& job);

// Gives a job its split files, and all that follows from where its input is.
absl::Status AddSplits(const JobRequest& request, const JobConf& conf,
                       RackFinder rack_of, PreparedJob& job);

}  // namespace jobtracker

#endif  // CLIENT_PLANNING_JOB_SPLITS_H_
