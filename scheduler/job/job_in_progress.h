#ifndef SCHEDULER_JOB_JOB_IN_PROGRESS_H_
#define SCHEDULER_JOB_JOB_IN_PROGRESS_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/time.h"
#include "scheduler/job/attempt_log.h"
#include "scheduler/job/commit_grants.h"
#include "scheduler/job/job_lifecycle.h"
#include "scheduler/job/stage.h"
#include "scheduler/job/task_in_progress.h"
#include "scheduler/types.h"
#include "splitmeta/ids.h"
#include "splitmeta/split_meta_info.h"

namespace jobtracker {

// Each epoch has its own range of attempt numbers, so a restarted tracker
// cannot repeat one that it had issued and not stored.
inline constexpr int32_t kAttemptsPerEpoch = 1000;

// How an attempt ends, and what that means for its job.
struct AttemptEnd {
  AttemptState state = AttemptState::kKilled;
  std::string message;
  // These four are as in Attempt.
  bool excused = false;
  bool failure_is_permanent = false;
  bool out_of_memory = false;
  int64_t raised_memory = 0;
  // For a success: what it counted. May be null.
  const Counters* counters = nullptr;
  // It is an abort, and found that the commit which seemed to fail took effect.
  bool found_job_committed = false;
  // If set, the job fails with this message, and the task is not tried again.
  std::optional<std::string> job_failure;
};

// A job: its stages, their attempts, and the way from PREP to a final state. It
// knows nothing of other jobs or of free resources.
//
// Once the scheduler has it, only Cluster changes it.
class JobInProgress {
 public:
  // Takes time in proportion to the splits, so the tracker calls it on another
  // thread than the scheduler's. Fails if an attempt in `past` has no task.
  static absl::StatusOr<std::unique_ptr<JobInProgress>> Create(
      const JobId& id, std::string job_file, JobSettings settings,
      JobSplitMetaInfo splits, JobPast past);

  JobInProgress(const JobInProgress&) = delete;
  JobInProgress& operator=(const JobInProgress&) = delete;

  const JobId& id() const { return id_; }
  const std::string& job_file() const { return job_file_; }
  const JobSettings& settings() const { return settings_; }
  const JobLifecycle& lifecycle() const { return lifecycle_; }
  bool ended() const { return IsFinal(lifecycle_.state); }
  int64_t input_length() const { return input_length_; }
  // The host names in its splits, by LocationIndex.
  const std::vector<std::string>& location_names() const {
    return names_->hosts;
  }
  const AttemptLog& attempts() const { return attempts_; }
  const CommitGrants& grants() const { return grants_; }

  std::span<const Stage> stages() const { return stages_; }
  const Stage& maps() const { return *FindStage(StageKind::kMap); }
  // The stage whose tasks write the job's output: reduces, or else maps.
  const Stage& output_stage() const {
    const Stage* reduces = FindStage(StageKind::kReduce);
    return reduces != nullptr ? *reduces : maps();
  }
  // The number of its maps and reduces.
  int64_t size() const { return int64_t{maps().size()} + settings_.reduces; }

  // These return null if the job has no such thing.
  const Stage* FindStage(StageKind kind) const {
    return by_kind_[static_cast<size_t>(kind)];
  }
  const TaskInProgress* FindTask(const TaskId& id) const;
  const Attempt* FindAttempt(const AttemptId& id) const;

  // Whether the stage's pending tasks may start, as far as this job goes.
  bool IsRunnable(const Stage& stage) const;
  // Whether the stage reads the output of tasks that have not all finished.
  bool AwaitsInput(const Stage& stage) const {
    return stage.reads_shuffle() &&
           FindStage(stage.definition().source)->unfinished() > 0;
  }
  // Whether the stage's tasks change the job's output.
  bool WritesOutput(const Stage& stage) const {
    return IsStep(stage.kind()) ? stage.kind() != StageKind::kPlan
                                : &stage == &output_stage();
  }
  // Whether its maps are yet to be made.
  bool AwaitsPlan() const { return !IsDone(StageKind::kPlan); }
  // Whether an attempt at this task would still be of use.
  bool Needs(const TaskId& id) const;

  AttemptId NextAttemptId(const TaskId& id, int epoch) const;
  int EpochOf(const AttemptId& id) const {
    return lifecycle_.submit_epoch + id.number / kAttemptsPerEpoch;
  }

  // Whether an attempt that has ended, in this run, may have begun the commit.
  bool CommitWasTried() const { return grants_.CommitWasTried(lifecycle_.run); }
  // Whether the attempt runs the job's own committer under a grant. Nothing can
  // fence that, so it stays live until its worker has stopped it or expired.
  bool HoldsLease(const Attempt& attempt) const {
    return settings_.own_committer && attempt.granted;
  }

  // Changes.

  // `hosts` has the host of each of `location_names()`.
  void BindHosts(std::span<const HostId> hosts);
  // For one of its splits' hosts. See PendingTasks.
  void SetInputHostMissing(HostId host, bool is_missing) {
    by_kind_[static_cast<size_t>(StageKind::kMap)]->SetHostMissing(host,
                                                                   is_missing);
  }
  const Attempt& StartAttempt(Attempt&& attempt);
  // For an attempt that its first worker has not yet heard of.
  void MoveAttempt(const Attempt& attempt,
                   std::shared_ptr<const WorkerInfo> worker, Locality locality);
  void NoteProgress(const Attempt& attempt, float progress,
                    std::string message);
  void PostponeStart(const Attempt& attempt, Time start);
  void NoteWorkDone(const Attempt& attempt, Time now);
  void NoteRead(const Attempt& attempt, const InputRead& read);
  void NoteUsage(const Attempt& attempt, const Usage& usage) {
    attempts_.Edit(attempt).usage = usage;
  }
  void SetMemory(StageKind kind, int64_t bytes) {
    by_kind_[static_cast<size_t>(kind)]->SetMemory(bytes);
  }
  void NoteSawOutput(const Attempt& attempt);
  // Gives the commit grant, unless another live attempt of the task has it, or
  // the output is yet to be set up.
  bool TryGrantCommit(const Attempt& attempt);
  void EndAttempt(const Attempt& attempt, AttemptEnd end, Time now);
  // For a map's attempt that has output. The map becomes pending again.
  void LoseOutput(const Attempt& attempt, const std::string& why);
  // The same for all the map output on a worker. Returns whether there was any.
  bool LoseOutputsOn(SessionId session, const std::string& why);
  // `end` is that of a job that it waits for. Unless that has succeeded, this
  // one fails.
  void NotePredecessorEnd(const JobId& predecessor, const JobLifecycle& end);
  // Takes the settings, files and tasks of `planned`, which is this job built
  // anew with its splits. No attempt may be live.
  void TakePlan(std::unique_ptr<JobInProgress> planned, int epoch);
  void SetPriority(Priority priority);
  void KeepCosts(const LearnedCosts& costs);
  // Has no effect once there is an outcome.
  void Decide(JobState outcome, std::string failure);
  // Fails the job over a task that is not to be tried again.
  void GiveUp(const TaskId& id, std::string failure);
  // The same, over whatever it would have to do next, be that its abort.
  void GiveUpWaiting(std::string failure);
  // Moves the job on as far as its tasks' states allow.
  void Advance(Time now);

  // Whether its lifecycle or an attempt has changed since the last call below.
  bool has_unsaved_changes() const {
    return unsaved_ || attempts_.has_unsaved();
  }
  std::vector<const Attempt*> TakeUnsavedAttempts();

 private:
  JobInProgress(const JobId& id, std::string job_file, JobSettings settings,
                JobSplitMetaInfo splits, JobLifecycle lifecycle);

  // Takes back a stored attempt.
  void Restore(Attempt stored);
  void BeginNextRun(const NextRun& next);

  Stage& StageOf(const TaskId& id) {
    return *by_kind_[static_cast<size_t>(*StageKindOf(id))];
  }
  // The step that the outcome calls for: the commit or the abort.
  StageKind FinalStep() const;
  // The step that may run next. Nothing while it waits for predecessors.
  std::optional<StageKind> DueStep() const;
  // The state of that step's one task. Nothing if the job has no such step.
  std::optional<TaskState> StateOfStep(StageKind step) const;
  // Whether the step has succeeded, or is not needed.
  bool IsDone(StageKind step) const {
    return StateOfStep(step).value_or(TaskState::kSucceeded) ==
           TaskState::kSucceeded;
  }
  // Whether what the stage's tasks did in that earlier run still counts.
  bool Outlasts(const Stage& stage, int run) const;
  // Whether a retry runs the reduces again that have succeeded. A replaced
  // mapper may send a record to another reduce than the old one did, and the
  // record would then be in the output twice, or not at all.
  bool RetriesStartOver() const {
    return lifecycle_.has_replaced_files && settings_.reduces > 0;
  }
  // For an attempt of an earlier run, whose task must run again.
  void DropOutput(const Stage& stage, Attempt& winner);
  void IndexStages();

  Attempt& Append(Attempt&& attempt);
  void NoteEnd(const Attempt& attempt);
  void SetState(const TaskId& id, TaskState state);
  void AddCounters(const Counters& counters);
  // A failed task that fails the job. It goes by the tasks' states alone, so
  // that a restored job comes to the same conclusion.
  std::optional<TaskId> FindFatalFailure() const;
  // Whether a map that runs again may have replaced only part of what it had
  // committed before. The job must not succeed until that is put right.
  bool HasUnsettledMapCommit() const;

  const JobId id_;
  std::string job_file_;
  JobSettings settings_;
  JobLifecycle lifecycle_;
  std::unique_ptr<const SplitNames> names_;
  int64_t input_length_ = 0;

  std::vector<Stage> stages_;
  std::array<Stage*, kStageKinds> by_kind_ = {};
  AttemptLog attempts_;
  CommitGrants grants_;
  // Whether an attempt in this run may have touched the output.
  bool has_attempt_in_run_ = false;
  bool unsaved_ = true;
};

// Whether it is a reduce that has nothing to do but wait for maps.
bool IsWaitingForInput(const JobInProgress& job, const Attempt& attempt);

}  // namespace jobtracker

#endif  // SCHEDULER_JOB_JOB_IN_PROGRESS_H_
