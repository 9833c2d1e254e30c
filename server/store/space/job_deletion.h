// Deletes jobs in transactions so small that none holds up the scheduler's own
// writes. A deletion that is interrupted can be finished by this leader or the
// next.
//
// The caller holds the ledger's lock on each job, and has made sure that the
// scheduler does not have it.

#ifndef SERVER_STORE_SPACE_JOB_DELETION_H_
#define SERVER_STORE_SPACE_JOB_DELETION_H_

#include <span>

#include "absl/status/status.h"
#include "server/store/space/leader_store.h"
#include "splitmeta/ids.h"

namespace jobtracker {

// A job's JobRecord is deleted first, so a job that still has one has all its
// rows.
absl::Status DeleteJobs(LeaderStore& store, std::span<const JobId> jobs);

// Deletes job.split and the shipped files. The job's status, tasks and logs
// stay, but it cannot run again.
absl::Status DeleteTaskFiles(LeaderStore& store, const JobId& job);

}  // namespace jobtracker

#endif  // SERVER_STORE_SPACE_JOB_DELETION_H_
