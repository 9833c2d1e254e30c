#include "scheduler/job/job_in_progress.h"

#include <algorithm>
#include <utility>

#include "absl/memory/memory.h"
#include "absl/strings/str_cat.h"
#include "base/limits.h"
#include "base/status.h"
#include "base/text.h"
#include "scheduler/job/stage_plan.h"
#include "splitmeta/task_progress.h"

namespace jobtracker {
namespace {

std::string DescribeFailure(const TaskId& id, const TaskInProgress& task) {
  std::string what = ToString(id);
  if (id.type == TaskType::kJobPlan) what = "planning the input";
  if (id.type == TaskType::kJobSetup) what = "setting up the output";
  if (id.type == TaskType::kJobCleanup) what = "committing the output";
  const Attempt& last = *task.FindAttempt([](const Attempt& attempt) {
    return attempt.state == AttemptState::kFailed;
  });
  return absl::StrCat(what, " failed ", Plural(task.failures, "time"),
                      ", last on ", last.worker->host, ": ", last.message);
}

// Says with which job a chain's failure began, and how. The failure of a job
// that a predecessor stopped is one line about that predecessor, and then this
// text. So it is passed on unchanged, and does not grow along the chain.
std::string DescribeFirstCause(const JobId& id, const JobLifecycle& end) {
  if (end.stopped_by) return end.failure.substr(end.failure.find('\n') + 1);
  return end.state == JobState::kKilled
             ? ToString(id) + " was killed"
             : absl::StrCat(ToString(id), " failed: ", end.failure);
}

}  // namespace

absl::StatusOr<std::unique_ptr<JobInProgress>> JobInProgress::Create(
    const JobId& id, std::string job_file, JobSettings settings,
    JobSplitMetaInfo splits, JobPast past) {
  auto job = absl::WrapUnique(
      new JobInProgress(id, std::move(job_file), std::move(settings),
                        std::move(splits), std::move(past.lifecycle)));
  for (auto& [attempt_id, attempt] : past.attempts) {
    if (job->FindTask(attempt_id.task) == nullptr) {
      return Invalid("no task ", ToString(attempt_id.task));
    }
    job->Restore(std::move(attempt));
  }
  if (past.next_run) job->BeginNextRun(*past.next_run);
  if (job->ended()) return job;
  for (Stage& stage : job->stages_) {
    stage.IndexPendingTasks(job->location_names().size());
  }
  return job;
}

JobInProgress::JobInProgress(const JobId& id, std::string job_file,
                             JobSettings settings, JobSplitMetaInfo splits,
                             JobLifecycle lifecycle)
    : id_(id),
      job_file_(std::move(job_file)),
      settings_(std::move(settings)),
      lifecycle_(std::move(lifecycle)),
      names_(std::move(splits.names)),
      stages_(PlanStages(id_, settings_, splits.splits)) {
  for (const TaskSplitMetaInfo& split : splits.splits) {
    input_length_ = SaturatingAdd(input_length_, split.input_data_length);
  }
  IndexStages();
  // Freed now, so that it is gone before the tasks are indexed.
  splits.splits = std::vector<TaskSplitMetaInfo>();
}

void JobInProgress::IndexStages() {
  for (Stage& stage : stages_) {
    by_kind_[static_cast<size_t>(stage.kind())] = &stage;
  }
}

void JobInProgress::Restore(Attempt stored) {
  Attempt& attempt = Append(std::move(stored));
  if (!attempt.is_live()) NoteEnd(attempt);
  Stage& stage = StageOf(attempt.id.task);
  if (attempt.run != lifecycle_.run) {
    const bool counts = Outlasts(stage, attempt.run);
    if (!counts && attempt.has_output()) DropOutput(stage, attempt);
    if (!counts || !attempt.has_output()) return;
  }
  const TaskIndex task = stage.IndexOf(attempt.id.task);
  if (stage.task(task).state == TaskState::kSucceeded) return;
  stage.SetState(task, attempt.is_live() ? TaskState::kRunning
                                         : stage.StateAfter(attempt));
}

bool JobInProgress::Outlasts(const Stage& stage, int run) const {
  if (stage.definition().feeds_shuffle) {
    return run >= lifecycle_.run - lifecycle_.runs_of_kept_output;
  }
  if (&stage == &output_stage()) return !RetriesStartOver();
  return stage.kind() == StageKind::kPlan;
}

void JobInProgress::DropOutput(const Stage& stage, Attempt& winner) {
  if (IsStep(stage.kind())) return;
  winner.output_lost = true;
  if (!stage.definition().feeds_shuffle) grants_.RevokeCommitted(winner);
}

void JobInProgress::BeginNextRun(const NextRun& next) {
  lifecycle_.state = JobState::kPrep;
  lifecycle_.outcome.reset();
  lifecycle_.failure.clear();
  lifecycle_.stopped_by.reset();
  lifecycle_.failed_task.reset();
  lifecycle_.finish_time = {};
  lifecycle_.costs.reset();
  lifecycle_.run_epoch = next.epoch;
  ++lifecycle_.run;
  lifecycle_.runs_of_kept_output =
      next.has_map_output ? lifecycle_.runs_of_kept_output + 1 : 0;
  has_attempt_in_run_ = false;
  if (RetriesStartOver() && !next.has_map_output) lifecycle_.counters.clear();

  for (Stage& stage : stages_) {
    for (TaskIndex task = 0; task < stage.size(); ++task) {
      const Attempt* winner = stage.task(task).winner();
      if (winner != nullptr && Outlasts(stage, winner->run)) continue;
      if (winner != nullptr) {
        DropOutput(stage, attempts_.Edit(*winner));
        stage.TakeOutputsOn(winner->worker->session);
      }
      stage.Reset(task);
    }
  }
}

const TaskInProgress* JobInProgress::FindTask(const TaskId& id) const {
  const std::optional<StageKind> kind = StageKindOf(id);
  const Stage* stage = kind && id.job == id_ ? FindStage(*kind) : nullptr;
  if (stage == nullptr) return nullptr;
  const TaskIndex index = stage->IndexOf(id);
  return index >= 0 && index < stage->size() ? &stage->task(index) : nullptr;
}

const Attempt* JobInProgress::FindAttempt(const AttemptId& id) const {
  const TaskInProgress* task = FindTask(id.task);
  if (task == nullptr) return nullptr;
  return task->FindAttempt(
      [&id](const Attempt& attempt) { return attempt.id.number == id.number; });
}

bool JobInProgress::IsRunnable(const Stage& stage) const {
  if (IsStep(stage.kind())) {
    return stage.kind() == DueStep() && !ended() &&
           stage.Count(TaskState::kPending) > 0 &&
           std::ranges::none_of(attempts_.live(), [this](const Attempt* live) {
             return HoldsLease(*live);
           });
  }
  if (lifecycle_.state != JobState::kRunning || lifecycle_.outcome) {
    return false;
  }
  if (!AwaitsInput(stage)) return true;
  const Stage& source = *FindStage(stage.definition().source);
  // A reduce that only waits must not take memory that its maps could use.
  if (stage.need().Overlaps(source.need()) &&
      source.Count(TaskState::kPending) > 0) {
    return false;
  }
  return source.size() - source.unfinished() >=
         settings_.slow_start * source.size();
}

bool JobInProgress::Needs(const TaskId& id) const {
  const TaskInProgress* task = FindTask(id);
  if (task == nullptr || IsFinal(task->state) || ended()) return false;
  const StageKind kind = *StageKindOf(id);
  return lifecycle_.outcome ? kind == FinalStep() : !IsFinalStep(kind);
}

AttemptId JobInProgress::NextAttemptId(const TaskId& id, int epoch) const {
  int32_t number = (epoch - lifecycle_.submit_epoch) * kAttemptsPerEpoch;
  // An adopted attempt may stand after ones with higher numbers.
  for (const Attempt& attempt : FindTask(id)->attempts()) {
    number = std::max(number, attempt.id.number + 1);
  }
  return {id, number};
}

void JobInProgress::BindHosts(std::span<const HostId> hosts) {
  for (Stage& stage : stages_) {
    if (stage.reads_splits()) stage.BindHosts(hosts);
  }
}

const Attempt& JobInProgress::StartAttempt(Attempt&& attempt) {
  attempt.run = lifecycle_.run;
  SetState(attempt.id.task, TaskState::kRunning);
  return Append(std::move(attempt));
}

void JobInProgress::MoveAttempt(const Attempt& attempt,
                                std::shared_ptr<const WorkerInfo> worker,
                                Locality locality) {
  StageOf(attempt.id.task).NoteMove(attempt.locality, locality);
  Attempt& moved = attempts_.Edit(attempt);
  moved.worker = std::move(worker);
  moved.locality = locality;
}

void JobInProgress::NoteProgress(const Attempt& attempt, float progress,
                                 std::string message) {
  Attempt& running = attempts_.Edit(attempt);
  running.progress = progress;
  running.message = std::move(message);
}

void JobInProgress::PostponeStart(const Attempt& attempt, Time start) {
  attempts_.Edit(attempt).start = std::max(attempt.start, start);
}

void JobInProgress::NoteWorkDone(const Attempt& attempt, Time now) {
  attempts_.Edit(attempt).time_in_slots = now - attempt.start;
}

void JobInProgress::NoteRead(const Attempt& attempt, const InputRead& read) {
  attempts_.Edit(attempt).read = read;
}

void JobInProgress::NoteSawOutput(const Attempt& attempt) {
  attempts_.Edit(attempt).saw_output = true;
}

bool JobInProgress::TryGrantCommit(const Attempt& attempt) {
  const Attempt* holder =
      FindTask(attempt.id.task)->FindAttempt([](const Attempt& other) {
        return other.granted && other.is_live();
      });
  // A new leader may adopt tasks and yet have to repeat the set-up, which would
  // take their parts for another job's. A job's own committer checks no such
  // thing.
  const bool awaits_setup = IsMapOrReduce(attempt.id.task.type) &&
                            !settings().own_committer &&
                            !IsDone(StageKind::kSetup);
  if (holder != nullptr || awaits_setup) {
    attempts_.Edit(attempt).state = AttemptState::kCommitPending;
    return false;
  }
  Attempt& granted = attempts_.EditAndSave(attempt);
  granted.granted = true;
  granted.state = AttemptState::kCommitting;
  return true;
}

void JobInProgress::EndAttempt(const Attempt& attempt, AttemptEnd end,
                               Time now) {
  const TaskId& id = attempt.id.task;
  Stage& stage = StageOf(id);
  const TaskInProgress& task = stage.task(stage.IndexOf(id));
  if (end.job_failure) GiveUp(id, *std::move(end.job_failure));
  if (end.found_job_committed) {
    SetState(FindStage(StageKind::kCommit)->IdOf(0), TaskState::kSucceeded);
    lifecycle_.outcome = JobState::kSucceeded;
    lifecycle_.failure.clear();
  }
  // A map that ran again for its lost output is counted once.
  const auto was_counted = [&](const Attempt& earlier) {
    return earlier.output_lost &&
           (!RetriesStartOver() || earlier.run == lifecycle_.run ||
            Outlasts(stage, earlier.run));
  };
  if (end.counters != nullptr && task.FindAttempt(was_counted) == nullptr) {
    AddCounters(*end.counters);
  }

  Attempt& ended = attempts_.EditAndSave(attempt);
  ended.state = end.state;
  ended.finish = now;
  ended.message = std::move(end.message);
  ended.excused = end.excused;
  ended.failure_is_permanent = end.failure_is_permanent;
  ended.out_of_memory = end.out_of_memory;
  ended.raised_memory = end.raised_memory;
  if (end.state == AttemptState::kSucceeded) ended.progress = 1;
  NoteEnd(ended);
  if (task.state != TaskState::kSucceeded) {
    stage.SetState(stage.IndexOf(id), stage.StateAfter(ended));
  }
}

void JobInProgress::LoseOutput(const Attempt& attempt, const std::string& why) {
  Attempt& lost = attempts_.EditAndSave(attempt);
  lost.output_lost = true;
  lost.message = "its output was lost: " + why;
  SetState(lost.id.task, StageOf(lost.id.task).StateAfter(lost));
}

bool JobInProgress::LoseOutputsOn(SessionId session, const std::string& why) {
  bool had_any = false;
  for (Stage& stage : stages_) {
    for (const Attempt* attempt : stage.TakeOutputsOn(session)) {
      if (attempt->has_output()) LoseOutput(*attempt, why);
      had_any = true;
    }
  }
  return had_any;
}

void JobInProgress::NotePredecessorEnd(const JobId& predecessor,
                                       const JobLifecycle& end) {
  if (lifecycle_.outcome) return;
  unsaved_ = true;
  if (end.state == JobState::kSucceeded) {
    lifecycle_.waits_for.erase(predecessor);
    return;
  }
  lifecycle_.stopped_by = end.stopped_by.value_or(predecessor);
  Decide(JobState::kFailed,
         absl::StrCat("it waited for ", ToString(predecessor),
                      ", which did not succeed\n",
                      DescribeFirstCause(predecessor, end)));
}

void JobInProgress::TakePlan(std::unique_ptr<JobInProgress> planned,
                             int epoch) {
  // If the store was restored from a backup, a worker may still be running the
  // maps of another plan. Starting the run anew keeps them from being adopted.
  lifecycle_.run_epoch = epoch;
  planned->settings_.priority = settings_.priority;
  settings_ = std::move(planned->settings_);
  job_file_ = std::move(planned->job_file_);
  lifecycle_.files = std::move(planned->lifecycle_.files);
  names_ = std::move(planned->names_);
  input_length_ = planned->input_length_;
  // Only the plan's own stage has had attempts.
  std::vector<Stage> stages;
  stages.reserve(stages_.size());
  for (Stage& stage : planned->stages_) {
    const bool is_plan = stage.kind() == StageKind::kPlan;
    stages.push_back(std::move(is_plan ? stages_.front() : stage));
  }
  stages_ = std::move(stages);
  IndexStages();
  unsaved_ = true;
}

void JobInProgress::SetPriority(Priority priority) {
  settings_.priority = priority;
  unsaved_ = true;
}

void JobInProgress::KeepCosts(const LearnedCosts& costs) {
  lifecycle_.costs = costs;
  unsaved_ = true;
}

void JobInProgress::Decide(JobState outcome, std::string failure) {
  if (lifecycle_.outcome) return;
  lifecycle_.outcome = outcome;
  lifecycle_.failure = std::move(failure);
  unsaved_ = true;
}

void JobInProgress::GiveUp(const TaskId& id, std::string failure) {
  const StageKind kind = *StageKindOf(id);
  if (IsFinalStep(kind)) SetState(id, TaskState::kFailed);
  // A commit that cannot be made undoes the success.
  if (kind == StageKind::kCommit) lifecycle_.outcome.reset();
  if (!IsStep(kind) && !lifecycle_.outcome) lifecycle_.failed_task = id;
  Decide(JobState::kFailed, std::move(failure));
}

void JobInProgress::GiveUpWaiting(std::string failure) {
  if (lifecycle_.outcome) {
    GiveUp(FindStage(FinalStep())->IdOf(0), std::move(failure));
  } else {
    Decide(JobState::kFailed, std::move(failure));
  }
}

void JobInProgress::Advance(Time now) {
  if (const std::optional<TaskId> failed = FindFatalFailure()) {
    GiveUp(*failed, DescribeFailure(*failed, *FindTask(*failed)));
  }
  if (lifecycle_.state == JobState::kPrep && lifecycle_.waits_for.empty() &&
      IsDone(StageKind::kPlan) && IsDone(StageKind::kSetup)) {
    lifecycle_.state = JobState::kRunning;
    unsaved_ = true;
  }
  if (lifecycle_.state == JobState::kRunning && !lifecycle_.outcome &&
      output_stage().unfinished() == 0 && !HasUnsettledMapCommit()) {
    Decide(JobState::kSucceeded, "");
  }
  if (!lifecycle_.outcome || ended()) return;

  // If nothing ran, no worker has touched the output, and no step is needed.
  const std::optional<TaskState> final_step = StateOfStep(FinalStep());
  if (has_attempt_in_run_ && final_step && !IsFinal(*final_step)) return;
  if (StateOfStep(StageKind::kAbort) == TaskState::kFailed &&
      CommitWasTried()) {
    lifecycle_.failure +=
        "\nthe abort failed too, so it is not known whether the output is "
        "committed";
  }
  lifecycle_.state = *lifecycle_.outcome;
  lifecycle_.finish_time = now;
  unsaved_ = true;
}

std::vector<const Attempt*> JobInProgress::TakeUnsavedAttempts() {
  unsaved_ = false;
  return attempts_.TakeUnsaved();
}

StageKind JobInProgress::FinalStep() const {
  return lifecycle_.outcome == JobState::kSucceeded ? StageKind::kCommit
                                                    : StageKind::kAbort;
}

std::optional<StageKind> JobInProgress::DueStep() const {
  if (lifecycle_.outcome) return FinalStep();
  if (!lifecycle_.waits_for.empty()) return std::nullopt;
  return AwaitsPlan() ? StageKind::kPlan : StageKind::kSetup;
}

std::optional<TaskState> JobInProgress::StateOfStep(StageKind step) const {
  const Stage* stage = FindStage(step);
  if (stage == nullptr) return std::nullopt;
  return stage->task(0).state;
}

Attempt& JobInProgress::Append(Attempt&& attempt) {
  Attempt& added = attempts_.Add(std::move(attempt));
  StageOf(added.id.task).AddAttempt(added);
  has_attempt_in_run_ |=
      added.run == lifecycle_.run && added.id.task.type != TaskType::kJobPlan;
  return added;
}

void JobInProgress::NoteEnd(const Attempt& attempt) {
  attempts_.NoteEnd(attempt);
  grants_.NoteEnd(attempt);
  StageOf(attempt.id.task).NoteEnd(attempt, attempt.run == lifecycle_.run);
}

void JobInProgress::SetState(const TaskId& id, TaskState state) {
  Stage& stage = StageOf(id);
  stage.SetState(stage.IndexOf(id), state);
}

void JobInProgress::AddCounters(const Counters& counters) {
  for (const auto& [key, value] : counters) {
    if (lifecycle_.counters.size() >= kMaxCounters &&
        !lifecycle_.counters.contains(key)) {
      Decide(JobState::kFailed,
             absl::StrCat("the job is over the limit of ", kMaxCounters,
                          " different counters"));
      return;
    }
    int64_t& sum = lifecycle_.counters[key];
    sum = SaturatingAdd(sum, value);
  }
}

std::optional<TaskId> JobInProgress::FindFatalFailure() const {
  for (const Stage& stage : stages_) {
    // Once there is an outcome, only a failed commit can change it.
    const bool matters = lifecycle_.outcome
                             ? lifecycle_.outcome == JobState::kSucceeded &&
                                   stage.kind() == StageKind::kCommit
                             : !IsFinalStep(stage.kind());
    if (!matters) continue;
    if (const std::optional<TaskIndex> task = stage.FindFatalFailure()) {
      return stage.IdOf(*task);
    }
  }
  return std::nullopt;
}

bool JobInProgress::HasUnsettledMapCommit() const {
  const auto is_unsettled = [this](const Attempt* attempt) {
    return attempt->granted && attempt->id.task.type == TaskType::kMap &&
           !IsFinal(FindTask(attempt->id.task)->state);
  };
  return std::ranges::any_of(attempts_.live(), is_unsettled) ||
         std::ranges::any_of(grants_.revoked(), is_unsettled);
}

bool IsWaitingForInput(const JobInProgress& job, const Attempt& attempt) {
  return attempt.state == AttemptState::kRunning &&
         attempt.progress < kFetchShareOfProgress &&
         job.AwaitsInput(*job.FindStage(*StageKindOf(attempt.id.task)));
}

}  // namespace jobtracker
