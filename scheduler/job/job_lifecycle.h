#ifndef SCHEDULER_JOB_JOB_LIFECYCLE_H_
#define SCHEDULER_JOB_JOB_LIFECYCLE_H_

#include <optional>
#include <set>
#include <string>

#include "absl/container/btree_map.h"
#include "base/time.h"
#include "scheduler/costs/learned_costs.h"
#include "scheduler/job/task_in_progress.h"
#include "scheduler/types.h"
#include "splitmeta/ids.h"
#include "splitmeta/job_files.h"

namespace jobtracker {

// Where a job stands. It is stored, beside its settings, splits and attempts.
struct JobLifecycle {
  JobState state = JobState::kPrep;
  // The final state that the job takes once its commit or abort is done.
  std::optional<JobState> outcome;
  std::string failure;
  // How often `job retry` has started it again.
  int run = 0;
  // Of how many runs before this one the maps' output for reduces still counts.
  int runs_of_kept_output = 0;
  int submit_epoch = 0;
  int run_epoch = 0;  // The epoch in which this run began, or was planned.
  Time submit_time;
  Time finish_time;
  Counters counters;  // Summed over succeeded tasks.
  // What the cost model held about its maps when its outcome was decided.
  std::optional<LearnedCosts> costs;
  // The predecessors that are not known to have succeeded.
  std::set<JobId> waits_for;
  // These three are as in the API's JobStatus.
  std::optional<JobId> stopped_by;
  std::optional<TaskId> failed_task;
  std::optional<JobId> retried_with;
  FileRevisions files;
  // Whether a retry has replaced any of the files that its user shipped.
  bool has_replaced_files = false;
};

// Another run of a failed or killed job.
struct NextRun {
  int epoch = 0;  // In which it begins.
  // Whether the workers have kept the output of the maps that succeeded.
  bool has_map_output = false;
};

// What has become of a job so far.
struct JobPast {
  static JobPast OfNewJob(int epoch, Time now = {}) {
    return {{.submit_epoch = epoch, .run_epoch = epoch, .submit_time = now}};
  }

  JobLifecycle lifecycle;
  absl::btree_map<AttemptId, Attempt> attempts;
  // Set to start that run.
  std::optional<NextRun> next_run;
};

}  // namespace jobtracker

#endif  // SCHEDULER_JOB_JOB_LIFECYCLE_H_
