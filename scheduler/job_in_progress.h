#ifndef SCHEDULER_JOB_IN_PROGRESS_H_
#define SCHEDULER_JOB_IN_PROGRESS_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "base/time.h"
#include "scheduler/dense_set.h"
#include "scheduler/job_scheduling.h"
#include "scheduler/pending_maps.h"
#include "scheduler/task_in_progress.h"
#include "scheduler/types.h"
#include "splitmeta/ids.h"
#include "splitmeta/split_meta_info.h"

namespace jobtracker {

// The indexes of a job's two kJobCleanup tasks.
inline constexpr int32_t kCommitTask = 0;
inline constexpr int32_t kAbortTask = 1;

// Each epoch has its own range of attempt numbers, so a restarted tracker
// cannot repeat one that it had issued and not stored.
inline constexpr int32_t kAttemptsPerEpoch = 1000;

// What is stored of a job, beside its settings, splits and attempts.
struct JobProgress {
  JobState state = JobState::kPrep;
  // The final state that the job takes once its output is dealt with.
  std::optional<JobState> outcome;
  std::string failure;
  int run = 0;
  int submit_epoch = 0;
  int run_epoch = 0;  // The epoch in which this run began.
  Time submit_time;
  Time finish_time;
  Counters counters;  // Summed over succeeded tasks.
};

// A job: its tasks, their attempts, and the way from PREP to a final state. It
// knows nothing of other jobs or of free slots.
//
// Building one takes time in proportion to its splits, so the constructor,
// Restore, Reopen and IndexHosts are called before the scheduler gets it, on
// any thread.
class JobInProgress {
 public:
  using LiveAttempts = DenseSet<Attempt, &Attempt::live_position>;

  JobInProgress(JobId id, std::string job_file, JobSettings settings,
                JobSplitMetaInfo splits, JobProgress progress);
  JobInProgress(const JobInProgress&) = delete;
  JobInProgress& operator=(const JobInProgress&) = delete;

  // Takes back a stored attempt. Give each once, in order of ID.
  absl::Status Restore(const Attempt& stored);
  // Makes a failed or killed job ready for another run.
  void Reopen(int epoch);
  // Call last. `hosts` has the host of each of `location_names()`.
  void IndexHosts(std::span<const HostId> hosts);

  const JobId& id() const { return id_; }
  const std::string& job_file() const { return job_file_; }
  const JobSettings& settings() const { return settings_; }
  const JobProgress& progress() const { return progress_; }
  bool ended() const { return IsFinal(progress_.state); }
  int64_t input_length() const { return input_length_; }
  const std::vector<std::string>& location_names() const {
    return names_->hosts;
  }

  std::span<const TaskInProgress> maps() const { return maps_; }
  const TaskInProgress& map(MapIndex index) const { return maps_[index]; }
  TaskId MapId(MapIndex index) const { return {id_, TaskType::kMap, index}; }
  // Null if the job has no such task, or no such attempt.
  const TaskInProgress* FindTask(const TaskId& id) const;
  const Attempt* FindAttempt(const AttemptId& id) const;

  // Once the outcome is decided, maps that have not finished count as killed.
  TaskState StateOf(const TaskInProgress& map) const;
  int32_t CountMaps(TaskState state) const;
  double FractionDone() const;
  // The tasks' counters and the tracker's own.
  Counters AllCounters() const;

  PendingMaps& pending() { return pending_; }
  const PendingMaps& pending() const { return pending_; }
  const LiveAttempts& live_attempts() const { return live_; }
  JobScheduling& scheduling() { return scheduling_; }
  const JobScheduling& scheduling() const { return scheduling_; }

  // Whether an attempt at this task would still be of use.
  bool Needs(const TaskId& id) const;
  // The set-up, commit or abort task, if one is waiting to run.
  std::optional<TaskId> PendingStep() const;
  AttemptId NextAttemptId(const TaskId& id, int epoch) const;
  int EpochOf(const AttemptId& id) const;
  // Attempts that had leave to commit and lost it: of one task, or of all tasks
  // that have not succeeded.
  std::vector<AttemptId> RevokedGrants(const TaskId& id) const;
  std::vector<AttemptId> RevokedGrants() const;

  Attempt& StartAttempt(Attempt attempt);
  // For an attempt that its first worker has not yet heard of.
  void MoveAttempt(Attempt& attempt, std::shared_ptr<const WorkerInfo> worker,
                   Locality locality);
  // Gives leave to commit, unless another live attempt of the task has it.
  bool TryGrantCommit(Attempt& attempt);
  void EndAttempt(Attempt& attempt, AttemptState state, Time now);
  void AddCounters(const Counters& counters);
  void SetPriority(Priority priority);
  // Has no effect once there is an outcome.
  void Decide(JobState outcome, std::string failure);
  // Fails the job over a task that is not to be tried again.
  void GiveUp(const TaskId& id, std::string failure);
  // Draws the conclusions from the tasks' states. Call after any change.
  void Advance(Time now);

  // Whether there is something for TakeUnsavedAttempts or in progress().
  bool has_unsaved_changes() const { return unsaved_; }
  std::vector<const Attempt*> TakeUnsavedAttempts();

 private:
  TaskInProgress& TaskOf(const TaskId& id);
  // The cleanup task that the outcome calls for.
  TaskId CleanupTask() const;
  Attempt& Append(Attempt attempt);
  void CountEnd(Attempt& attempt);
  void SetState(const TaskId& id, TaskState state);
  TaskState StateAfter(const Attempt& ended) const;
  // A failed task that the job cannot do without. It goes by the tasks' states
  // alone, so that a restored job comes to the same conclusion.
  std::optional<TaskId> FindFatalFailure() const;
  std::string DescribeFailure(const TaskId& id) const;

  const JobId id_;
  const std::string job_file_;
  JobSettings settings_;
  JobProgress progress_;
  const std::unique_ptr<const SplitNames> names_;
  int64_t input_length_ = 0;

  std::vector<TaskInProgress> maps_;
  TaskInProgress setup_;
  std::array<TaskInProgress, 2> cleanup_;
  std::array<int32_t, 6> maps_in_state_ = {};  // By TaskState.
  PendingMaps pending_;
  bool indexed_ = false;

  std::deque<Attempt> attempts_;
  LiveAttempts live_;
  std::vector<const Attempt*> revoked_;
  bool has_attempt_in_run_ = false;
  std::array<int64_t, 4> map_launches_ = {};  // By Locality.
  int64_t failed_map_attempts_ = 0;
  int64_t killed_map_attempts_ = 0;
  Duration map_slot_time_{};

  bool unsaved_ = true;
  DenseSet<Attempt, &Attempt::unsaved_position> unsaved_attempts_;
  JobScheduling scheduling_;
};

}  // namespace jobtracker

#endif  // SCHEDULER_JOB_IN_PROGRESS_H_
