#ifndef SCHEDULER_JOB_JOB_IN_PROGRESS_H_
#define SCHEDULER_JOB_JOB_IN_PROGRESS_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/container/btree_set.h"
#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "base/time.h"
#include "scheduler/cluster/dense_set.h"
#include "scheduler/job/job_scheduling.h"
#include "scheduler/job/pending_maps.h"
#include "scheduler/job/task_in_progress.h"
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

  std::span<const TaskInProgress> maps() const { return maps_.tasks; }
  std::span<const TaskInProgress> reduces() const { return reduces_.tasks; }
  int64_t size() const { return std::ssize(maps()) + std::ssize(reduces()); }
  // The type of the tasks that write the job's output.
  TaskType last_phase() const {
    return reduces().empty() ? TaskType::kMap : TaskType::kReduce;
  }
  const TaskInProgress& map(MapIndex index) const { return maps_.tasks[index]; }
  TaskId MapId(MapIndex index) const { return {id_, TaskType::kMap, index}; }
  TaskId SetupTask() const { return {id_, TaskType::kJobSetup, 0}; }
  TaskId CommitTask() const {
    return {id_, TaskType::kJobCleanup, kCommitTask};
  }
  TaskId AbortTask() const { return {id_, TaskType::kJobCleanup, kAbortTask}; }
  // Null if the job has no such task, or no such attempt.
  const TaskInProgress* FindTask(const TaskId& id) const;
  const Attempt* FindAttempt(const AttemptId& id) const;

  // Once the outcome is decided, tasks that have not finished count as killed.
  // In a job that succeeds, those are maps whose output was lost after it had
  // served, and they count as succeeded.
  TaskState StateOf(const TaskInProgress& task) const {
    return Shown(task.state);
  }
  // `type` is kMap or kReduce.
  int32_t Count(TaskType type, TaskState state) const;
  int32_t CountMaps(TaskState state) const {
    return Count(TaskType::kMap, state);
  }
  double FractionDone(TaskType type) const;
  bool MapsAreFinished() const { return maps_.unfinished() == 0; }
  // The tasks' counters and the tracker's own.
  Counters AllCounters() const;

  PendingMaps& pending() { return pending_; }
  const PendingMaps& pending() const { return pending_; }
  const absl::btree_set<int32_t>& pending_reduces() const {
    return pending_reduces_;
  }
  // For a job with reduces: each map, every time that it has finished.
  const std::vector<MapIndex>& finished_maps() const { return finished_maps_; }
  const LiveAttempts& live_attempts() const { return live_; }
  const std::deque<Attempt>& attempts() const { return attempts_; }
  const std::vector<const Attempt*>& failed_attempts() const { return failed_; }
  JobScheduling& scheduling() { return scheduling_; }
  const JobScheduling& scheduling() const { return scheduling_; }

  // Whether an attempt at this task would still be of use.
  bool Needs(const TaskId& id) const;
  // The set-up, commit or abort task, if one is waiting to run.
  std::optional<TaskId> PendingStep() const;
  AttemptId NextAttemptId(const TaskId& id, int epoch) const;
  int EpochOf(const AttemptId& id) const;
  // Attempts that had a grant and lost it: of one map or reduce, or of all that
  // have not succeeded.
  std::vector<AttemptId> RevokedGrants(const TaskId& id) const;
  std::vector<AttemptId> RevokedGrants() const;
  // The attempts at any step, in any run, that ended and did not succeed.
  std::vector<AttemptId> UnsuccessfulSteps() const;
  // Whether one of those had a grant.
  bool HasStepToFence() const;
  // Whether an attempt that has ended, in this run, may have begun the commit.
  bool CommitWasTried() const;
  // Whether a live attempt may have begun it.
  bool CommitIsUnderWay() const;
  // Whether the attempt stays live until its worker has stopped it, or is given
  // up. Before that, nothing keeps it from changing the output.
  bool MustBeSeenToEnd(const Attempt& attempt) const {
    return settings_.own_committer && attempt.granted;
  }

  Attempt& StartAttempt(Attempt attempt);
  // For an attempt that its first worker has not yet heard of.
  void MoveAttempt(Attempt& attempt, std::shared_ptr<const WorkerInfo> worker,
                   Locality locality);
  // Gives the grant, unless another live attempt of the task has it.
  bool TryGrantCommit(Attempt& attempt);
  void EndAttempt(Attempt& attempt, AttemptState state, Time now);
  // For an attempt that has output. Its map becomes pending again.
  void LoseOutput(const AttemptId& id, std::string why);
  // The same for all the map output on a worker. Returns whether there was any.
  bool LoseOutputsOn(SessionId session, const std::string& why);
  void AddCounters(const Counters& counters);
  void SetPriority(Priority priority);
  // Has no effect once there is an outcome.
  void Decide(JobState outcome, std::string failure);
  // Fails the job over a task that is not to be tried again.
  void GiveUp(const TaskId& id, std::string failure);
  // The abort has found that the commit which seemed to fail took effect.
  void AcceptCommit();
  // Draws the conclusions from the tasks' states. Call after any change.
  void Advance(Time now);

  // Whether there is something for TakeUnsavedAttempts or in progress().
  bool has_unsaved_changes() const { return unsaved_; }
  std::vector<const Attempt*> TakeUnsavedAttempts();

 private:
  // The maps, or the reduces.
  struct Phase {
    std::vector<TaskInProgress> tasks;
    std::array<int32_t, 6> in_state = {};  // By TaskState.
    std::array<int64_t, 4> launches = {};  // By Locality.
    int64_t failed_attempts = 0;
    int64_t killed_attempts = 0;
    Duration slot_time{};

    int32_t unfinished() const;
  };

  Phase& PhaseOf(TaskType type) {
    return type == TaskType::kMap ? maps_ : reduces_;
  }
  const Phase& PhaseOf(TaskType type) const {
    return type == TaskType::kMap ? maps_ : reduces_;
  }
  TaskState Shown(TaskState state) const;
  TaskInProgress& TaskOf(const TaskId& id);
  // The cleanup task that the outcome calls for.
  TaskId CleanupTask() const;
  Attempt& Append(Attempt attempt);
  void CountEnd(Attempt& attempt);
  void MarkUnsaved(Attempt& attempt);
  void SetState(const TaskId& id, TaskState state);
  TaskState StateAfter(const Attempt& ended) const;
  // A failed task that the job cannot do without. It goes by the tasks' states
  // alone, so that a restored job comes to the same conclusion.
  std::optional<TaskId> FindFatalFailure() const;
  // Whether a map that runs again may have replaced only part of what it had
  // committed before. The job must not succeed until that is put right.
  bool HasUnsettledMapCommit() const;
  std::string DescribeFailure(const TaskId& id) const;

  const JobId id_;
  const std::string job_file_;
  JobSettings settings_;
  JobProgress progress_;
  const std::unique_ptr<const SplitNames> names_;
  int64_t input_length_ = 0;

  Phase maps_;
  Phase reduces_;
  TaskInProgress setup_;
  std::array<TaskInProgress, 2> cleanup_;

  PendingMaps pending_;
  bool indexed_ = false;
  absl::btree_set<int32_t> pending_reduces_;
  std::vector<MapIndex> finished_maps_;
  absl::flat_hash_map<SessionId, std::vector<const Attempt*>> map_outputs_;

  std::deque<Attempt> attempts_;
  LiveAttempts live_;
  std::vector<const Attempt*> revoked_;
  std::vector<const Attempt*> unsuccessful_steps_;
  std::vector<const Attempt*> failed_;
  bool has_attempt_in_run_ = false;

  bool unsaved_ = true;
  DenseSet<Attempt, &Attempt::unsaved_position> unsaved_attempts_;
  JobScheduling scheduling_;
};

}  // namespace jobtracker

#endif  // SCHEDULER_JOB_JOB_IN_PROGRESS_H_
