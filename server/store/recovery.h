// The way from records back to the scheduler's state.

#ifndef SERVER_STORE_RECOVERY_H_
#define SERVER_STORE_RECOVERY_H_

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/time.h"
#include "jobtracker/v1/job.pb.h"
#include "jobtracker/v1/secrets.pb.h"
#include "scheduler/costs/experience.h"
#include "scheduler/job/job_in_progress.h"
#include "scheduler/workers/data_hosts.h"
#include "server/store/job_keys.h"
#include "server/store/records.pb.h"
#include "server/store/store.h"

namespace jobtracker {

struct RecoveredState {
  int epoch = 0;
  // For this epoch's job IDs.
  int64_t tracker_start = 0;
  std::vector<WorkerInfo> workers;
  std::vector<std::string> drained_hosts;
  std::vector<DataHost> data_hosts;
  std::map<std::string, Program> programs;
  // Those that have not ended.
  std::vector<std::unique_ptr<JobInProgress>> jobs;
  // Of those that have any.
  std::map<JobId, v1::JobSecrets> secrets;
  JobKeys keys;
};

// What a new leader does first: reads the state and stores a new epoch. A job
// that cannot be read is logged and stored as failed.
absl::StatusOr<RecoveredState> Recover(Store& store, Time now);

absl::StatusOr<v1::JobSpec> LoadJobSpec(Store& store, const JobId& id,
                                        const FileRevisions& files);

// Builds a stored job again, with all of its attempts. With `next_run`, it is
// ready for that run.
absl::StatusOr<std::unique_ptr<JobInProgress>> LoadJob(
    Store& store, const JobId& id, const records::JobRecord& record,
    std::optional<NextRun> next_run = std::nullopt);
// The same, for a tracker that has heartbeats to answer meanwhile.
absl::StatusOr<std::unique_ptr<JobInProgress>> LoadJobAtLowPriority(
    Store& store, const JobId& id, const records::JobRecord& record,
    std::optional<NextRun> next_run = std::nullopt);

// For a job that the scheduler is about to get. It hears of the predecessors
// that have ended, and so may have an outcome afterwards.
absl::Status NoteStoredPredecessors(Store& store, JobInProgress& job);

}  // namespace jobtracker

#endif  // SERVER_STORE_RECOVERY_H_
