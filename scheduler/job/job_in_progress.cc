#include "scheduler/job/job_in_progress.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/limits.h"
#include "base/status.h"
#include "base/text.h"

namespace jobtracker {
namespace {

constexpr int kMaxStepAttempts = 4;
constexpr const char* kJobCounters = "org.apache.hadoop.mapreduce.JobCounter";

template <typename Enum>
size_t Index(Enum value) {
  return static_cast<size_t>(value);
}

// A worker that does not fence steps waits for no grant.
bool MayHaveBegun(const Attempt& step) {
  return step.granted || !step.worker->fences_steps;
}

bool HasEndedBadly(const Attempt& attempt) {
  return IsFinal(attempt.state) && attempt.state != AttemptState::kSucceeded;
}

std::string Describe(const TaskId& id) {
  if (id.type == TaskType::kJobSetup) return "setting up the output";
  if (id.type == TaskType::kJobCleanup) return "committing the output";
  return ToString(id);
}

}  // namespace

JobInProgress::JobInProgress(JobId id, std::string job_file,
                             JobSettings settings, JobSplitMetaInfo splits,
                             JobProgress progress)
    : id_(id),
      job_file_(std::move(job_file)),
      settings_(std::move(settings)),
      progress_(std::move(progress)),
      names_(std::move(splits.names)) {
  maps_.tasks.reserve(splits.splits.size());
  for (const TaskSplitMetaInfo& split : splits.splits) {
    maps_.tasks.push_back(
        {.split = split,
         .slots = static_cast<uint16_t>(settings_.slots_per_map)});
    input_length_ = SaturatingAdd(input_length_, split.input_data_length);
  }
  reduces_.tasks.resize(settings_.reduces);
  for (int32_t index = 0; index < settings_.reduces; ++index)
    pending_reduces_.insert(pending_reduces_.end(), index);
  for (Phase* phase : {&maps_, &reduces_}) {
    phase->in_state[Index(TaskState::kPending)] =
        static_cast<int32_t>(phase->tasks.size());
  }
}

absl::Status JobInProgress::Restore(const Attempt& stored) {
  const TaskId& id = stored.id.task;
  if (FindTask(id) == nullptr) return Invalid("no task ", ToString(id));
  Attempt& attempt = Append(stored);
  const bool ended = IsFinal(attempt.state);
  if (ended) CountEnd(attempt);
  // Of earlier runs, only the output of the last phase is still there.
  if (attempt.run != progress_.run && id.type == TaskType::kMap &&
      id.type != last_phase()) {
    attempt.output_lost |= attempt.has_output();
  }
  const bool counts = attempt.run == progress_.run ||
                      (attempt.has_output() && id.type == last_phase());
  if (counts && TaskOf(id).state != TaskState::kSucceeded) {
    SetState(id, ended ? StateAfter(attempt) : TaskState::kRunning);
  }
  return absl::OkStatus();
}

void JobInProgress::Reopen(int epoch) {
  progress_.state = JobState::kPrep;
  progress_.outcome.reset();
  progress_.failure.clear();
  progress_.finish_time = {};
  progress_.run_epoch = epoch;
  ++progress_.run;
  has_attempt_in_run_ = false;
  // The workers dropped the maps' output when the job ended.
  for (const auto& [session, outputs] : std::exchange(map_outputs_, {})) {
    for (const Attempt* output : outputs) {
      if (output->has_output())
        TaskOf(output->id.task).winner()->output_lost = true;
    }
  }
  for (const TaskType type : {TaskType::kMap, TaskType::kReduce}) {
    std::vector<TaskInProgress>& tasks = PhaseOf(type).tasks;
    for (int32_t index = 0; index < std::ssize(tasks); ++index) {
      if (tasks[index].winner() != nullptr) continue;
      tasks[index].failures = 0;
      SetState({id_, type, index}, TaskState::kPending);
    }
  }
  for (TaskInProgress* step :
       {&setup_, &cleanup_[kCommitTask], &cleanup_[kAbortTask]}) {
    *step = {.last_attempt = step->last_attempt};
  }
}

void JobInProgress::IndexHosts(std::span<const HostId> hosts) {
  pending_ = PendingMaps(maps_.tasks, hosts);
  indexed_ = true;
}

const TaskInProgress* JobInProgress::FindTask(const TaskId& id) const {
  std::span<const TaskInProgress> tasks;
  if (IsMapOrReduce(id.type)) tasks = PhaseOf(id.type).tasks;
  if (id.type == TaskType::kJobSetup) tasks = {&setup_, 1};
  if (id.type == TaskType::kJobCleanup) tasks = cleanup_;
  if (id.job != id_ || id.index < 0 || id.index >= std::ssize(tasks)) {
    return nullptr;
  }
  return &tasks[id.index];
}

const Attempt* JobInProgress::FindAttempt(const AttemptId& id) const {
  const TaskInProgress* task = FindTask(id.task);
  if (task == nullptr) return nullptr;
  return task->FindAttempt(
      [&id](const Attempt& attempt) { return attempt.id.number == id.number; });
}

int32_t JobInProgress::Count(TaskType type, TaskState state) const {
  const std::array<int32_t, 6>& in_state = PhaseOf(type).in_state;
  int32_t count = 0;
  for (size_t i = Index(TaskState::kPending); i < in_state.size(); ++i) {
    if (Shown(static_cast<TaskState>(i)) == state) count += in_state[i];
  }
  return count;
}

double JobInProgress::FractionDone(TaskType type) const {
  const size_t total = PhaseOf(type).tasks.size();
  if (total == 0 || progress_.outcome == JobState::kSucceeded) return 1;
  double done = Count(type, TaskState::kSucceeded);
  for (const Attempt* attempt : live_) {
    if (attempt->id.task.type == type &&
        attempt->reason != PlacementReason::kSpeculation) {
      done += attempt->progress;
    }
  }
  return std::min(1.0, done / static_cast<double>(total));
}

Counters JobInProgress::AllCounters() const {
  Counters counters = progress_.counters;
  const auto set = [&counters](const std::string& name, int64_t value) {
    counters[{kJobCounters, name}] = value;
  };
  for (const auto& [name, phase] :
       {std::pair("MAPS", &maps_), {"REDUCES", &reduces_}}) {
    if (phase == &reduces_ && reduces().empty()) continue;
    set(absl::StrCat("TOTAL_LAUNCHED_", name),
        std::reduce(phase->launches.begin(), phase->launches.end()));
    set(absl::StrCat("NUM_FAILED_", name), phase->failed_attempts);
    set(absl::StrCat("NUM_KILLED_", name), phase->killed_attempts);
    set(absl::StrCat("SLOTS_MILLIS_", name), phase->slot_time.count());
  }
  set("DATA_LOCAL_MAPS", maps_.launches[Index(Locality::kNodeLocal)]);
  set("RACK_LOCAL_MAPS", maps_.launches[Index(Locality::kRackLocal)]);
  set("OFF_RACK_MAPS", maps_.launches[Index(Locality::kOffRack)]);
  set("OTHER_LOCAL_MAPS", maps_.launches[Index(Locality::kNone)]);

  return counters;
}

bool JobInProgress::Needs(const TaskId& id) const {
  const TaskInProgress* task = FindTask(id);
  if (task == nullptr || IsFinal(task->state) || ended()) return false;
  return progress_.outcome ? id == CleanupTask()
                           : id.type != TaskType::kJobCleanup;
}

std::optional<TaskId> JobInProgress::PendingStep() const {
  if (!settings_.has_output || ended()) return std::nullopt;
  const TaskId step = progress_.outcome ? CleanupTask() : SetupTask();
  if (FindTask(step)->state != TaskState::kPending) return std::nullopt;
  const bool must_wait = std::ranges::any_of(
      live_, [this](const Attempt* live) { return MustBeSeenToEnd(*live); });
  return must_wait ? std::nullopt : std::optional(step);
}

AttemptId JobInProgress::NextAttemptId(const TaskId& id, int epoch) const {
  int32_t number = (epoch - progress_.submit_epoch) * kAttemptsPerEpoch;
  // An adopted attempt may stand after ones with higher numbers.
  for (const Attempt* attempt = FindTask(id)->last_attempt; attempt != nullptr;
       attempt = attempt->previous) {
    number = std::max(number, attempt->id.number + 1);
  }
  return {id, number};
}

int JobInProgress::EpochOf(const AttemptId& id) const {
  return progress_.submit_epoch + id.number / kAttemptsPerEpoch;
}

std::vector<AttemptId> JobInProgress::RevokedGrants(const TaskId& id) const {
  std::vector<AttemptId> revoked;
  for (const Attempt* attempt = FindTask(id)->last_attempt; attempt != nullptr;
       attempt = attempt->previous) {
    if (attempt->granted && HasEndedBadly(*attempt)) {
      revoked.push_back(attempt->id);
    }
  }
  return revoked;
}

std::vector<AttemptId> JobInProgress::RevokedGrants() const {
  std::vector<AttemptId> revoked;
  for (const Attempt* attempt : revoked_) {
    if (FindTask(attempt->id.task)->state != TaskState::kSucceeded) {
      revoked.push_back(attempt->id);
    }
  }
  return revoked;
}

std::vector<AttemptId> JobInProgress::UnsuccessfulSteps() const {
  std::vector<AttemptId> ids(unsuccessful_steps_.size());
  std::ranges::transform(unsuccessful_steps_, ids.begin(), &Attempt::id);
  return ids;
}

bool JobInProgress::HasStepToFence() const {
  return std::ranges::any_of(unsuccessful_steps_, &Attempt::granted);
}

bool JobInProgress::CommitWasTried() const {
  return std::ranges::any_of(unsuccessful_steps_, [this](const Attempt* step) {
    return step->id.task == CommitTask() && step->run == progress_.run &&
           MayHaveBegun(*step);
  });
}

bool JobInProgress::CommitIsUnderWay() const {
  return std::ranges::any_of(live_, [this](const Attempt* live) {
    return live->id.task == CommitTask() && MayHaveBegun(*live);
  });
}

Attempt& JobInProgress::StartAttempt(Attempt attempt) {
  attempt.run = progress_.run;
  SetState(attempt.id.task, TaskState::kRunning);
  return Append(std::move(attempt));
}

void JobInProgress::MoveAttempt(Attempt& attempt,
                                std::shared_ptr<const WorkerInfo> worker,
                                Locality locality) {
  --maps_.launches[Index(attempt.locality)];
  ++maps_.launches[Index(locality)];
  attempt.worker = std::move(worker);
  attempt.locality = locality;
}

bool JobInProgress::TryGrantCommit(Attempt& attempt) {
  const Attempt* holder =
      TaskOf(attempt.id.task).FindAttempt([](const Attempt& other) {
        return other.granted && !IsFinal(other.state);
      });
  if (holder != nullptr) return false;
  attempt.granted = true;
  attempt.state = AttemptState::kCommitting;
  MarkUnsaved(attempt);
  return true;
}

void JobInProgress::EndAttempt(Attempt& attempt, AttemptState state, Time now) {
  attempt.state = state;
  attempt.finish = now;
  if (state == AttemptState::kSucceeded) attempt.progress = 1;
  CountEnd(attempt);
  MarkUnsaved(attempt);

  const TaskId& id = attempt.id.task;
  if (TaskOf(id).state != TaskState::kSucceeded)
    SetState(id, StateAfter(attempt));
}

void JobInProgress::LoseOutput(const AttemptId& id, std::string why) {
  Attempt& attempt = *TaskOf(id.task).winner();
  attempt.output_lost = true;
  attempt.message = "its output was lost: " + std::move(why);
  MarkUnsaved(attempt);
  SetState(id.task, StateAfter(attempt));
}

bool JobInProgress::LoseOutputsOn(SessionId session, const std::string& why) {
  const auto outputs = map_outputs_.extract(session);
  if (outputs.empty()) return false;
  for (const Attempt* attempt : outputs.mapped()) {
    if (attempt->has_output()) LoseOutput(attempt->id, why);
  }
  return true;
}

void JobInProgress::AddCounters(const Counters& counters) {
  for (const auto& [key, value] : counters) {
    if (progress_.counters.size() >= kMaxCounters &&
        !progress_.counters.contains(key)) {
      Decide(JobState::kFailed,
             absl::StrCat("the job is over the limit of ", kMaxCounters,
                          " different counters"));
      return;
    }
    int64_t& sum = progress_.counters[key];
    sum = SaturatingAdd(sum, value);
  }
}

void JobInProgress::SetPriority(Priority priority) {
  settings_.priority = priority;
  unsaved_ = true;
}

void JobInProgress::Decide(JobState outcome, std::string failure) {
  if (progress_.outcome) return;
  progress_.outcome = outcome;
  progress_.failure = std::move(failure);
  unsaved_ = true;
}

void JobInProgress::GiveUp(const TaskId& id, std::string failure) {
  if (id.type == TaskType::kJobCleanup) {
    SetState(id, TaskState::kFailed);
    // A commit that cannot be made undoes the success.
    if (id.index == kCommitTask) progress_.outcome.reset();
  }
  Decide(JobState::kFailed, std::move(failure));
}

void JobInProgress::AcceptCommit() {
  SetState(CommitTask(), TaskState::kSucceeded);
  progress_.outcome = JobState::kSucceeded;
  progress_.failure.clear();
  unsaved_ = true;
}

void JobInProgress::Advance(Time now) {
  if (const std::optional<TaskId> failed = FindFatalFailure()) {
    GiveUp(*failed, DescribeFailure(*failed));
  }
  if (progress_.state == JobState::kPrep &&
      (!settings_.has_output || setup_.state == TaskState::kSucceeded)) {
    progress_.state = JobState::kRunning;
    unsaved_ = true;
  }
  if (progress_.state == JobState::kRunning &&
      PhaseOf(last_phase()).unfinished() == 0 && !progress_.outcome &&
      !HasUnsettledMapCommit()) {
    Decide(JobState::kSucceeded, "");
  }
  if (!progress_.outcome || ended()) return;
  // If nothing ran, no worker has touched the output, and none is needed.
  const bool needs_cleanup = settings_.has_output && has_attempt_in_run_;
  if (needs_cleanup && !IsFinal(FindTask(CleanupTask())->state)) return;
  if (FindTask(AbortTask())->state == TaskState::kFailed && CommitWasTried()) {
    progress_.failure +=
        "\nthe abort failed too, so it is not known whether the output is "
        "committed";
  }
  progress_.state = *progress_.outcome;
  progress_.finish_time = now;
  unsaved_ = true;
}

std::vector<const Attempt*> JobInProgress::TakeUnsavedAttempts() {
  std::vector<const Attempt*> attempts(unsaved_attempts_.begin(),
                                       unsaved_attempts_.end());
  unsaved_attempts_.Clear();
  unsaved_ = false;
  return attempts;
}

int32_t JobInProgress::Phase::unfinished() const {
  return in_state[Index(TaskState::kPending)] +
         in_state[Index(TaskState::kRunning)];
}

TaskState JobInProgress::Shown(TaskState state) const {
  if (!progress_.outcome || IsFinal(state)) return state;
  return progress_.outcome == JobState::kSucceeded ? TaskState::kSucceeded
                                                   : TaskState::kKilled;
}

TaskInProgress& JobInProgress::TaskOf(const TaskId& id) {
  if (IsMapOrReduce(id.type)) return PhaseOf(id.type).tasks[id.index];
  return id.type == TaskType::kJobSetup ? setup_ : cleanup_[id.index];
}

TaskId JobInProgress::CleanupTask() const {
  return progress_.outcome == JobState::kSucceeded ? CommitTask() : AbortTask();
}

Attempt& JobInProgress::Append(Attempt attempt) {
  Attempt& added = attempts_.emplace_back(std::move(attempt));
  TaskInProgress& task = TaskOf(added.id.task);
  added.previous = std::exchange(task.last_attempt, &added);
  ++task.live_attempts;
  live_.Insert(added);
  has_attempt_in_run_ |= added.run == progress_.run;
  if (const TaskType type = added.id.task.type; IsMapOrReduce(type)) {
    ++PhaseOf(type).launches[Index(added.locality)];
  }
  return added;
}

void JobInProgress::CountEnd(Attempt& attempt) {
  TaskInProgress& task = TaskOf(attempt.id.task);
  --task.live_attempts;
  live_.Erase(attempt);
  const bool failed = attempt.state == AttemptState::kFailed;
  if (failed && attempt.run == progress_.run) ++task.failures;
  if (failed) failed_.push_back(&attempt);
  const TaskType type = attempt.id.task.type;
  if (!IsMapOrReduce(type)) {
    if (HasEndedBadly(attempt)) unsuccessful_steps_.push_back(&attempt);
    return;
  }
  if (attempt.granted && HasEndedBadly(attempt)) revoked_.push_back(&attempt);
  Phase& phase = PhaseOf(type);
  phase.slot_time +=
      (attempt.finish - attempt.start) * std::max<int>(task.slots, 1);
  if (failed) ++phase.failed_attempts;
  if (attempt.state == AttemptState::kKilled) ++phase.killed_attempts;
  if (type != last_phase() && attempt.has_output())
    map_outputs_[attempt.worker->session].push_back(&attempt);
}

void JobInProgress::MarkUnsaved(Attempt& attempt) {
  unsaved_attempts_.Insert(attempt);
  unsaved_ = true;
}

void JobInProgress::SetState(const TaskId& id, TaskState state) {
  TaskInProgress& task = TaskOf(id);
  const bool is_indexed_map = indexed_ && id.type == TaskType::kMap;
  if (is_indexed_map && task.state == TaskState::kPending)
    pending_.Remove(id.index);
  const TaskState before = std::exchange(task.state, state);
  if (is_indexed_map && state == TaskState::kPending) pending_.Add(id.index);
  if (!IsMapOrReduce(id.type)) return;

  --PhaseOf(id.type).in_state[Index(before)];
  ++PhaseOf(id.type).in_state[Index(state)];
  if (id.type != last_phase() && IsFinal(state))
    finished_maps_.push_back(id.index);
  if (id.type != TaskType::kReduce) return;
  pending_reduces_.erase(id.index);
  if (state == TaskState::kPending) pending_reduces_.insert(id.index);
}

TaskState JobInProgress::StateAfter(const Attempt& ended) const {
  const TaskId& id = ended.id.task;
  const TaskInProgress& task = *FindTask(id);
  if (ended.has_output()) return TaskState::kSucceeded;
  if (task.live_attempts > 0) return TaskState::kRunning;
  int allowed = ended.failure_is_permanent ? 1 : kMaxStepAttempts;
  if (id.type == TaskType::kMap) allowed = settings_.max_map_attempts;
  if (id.type == TaskType::kReduce) allowed = settings_.max_reduce_attempts;
  return task.failures >= allowed && !ended.output_lost ? TaskState::kFailed
                                                        : TaskState::kPending;
}

std::optional<TaskId> JobInProgress::FindFatalFailure() const {
  if (progress_.outcome) {
    const bool commit_failed =
        progress_.outcome == JobState::kSucceeded &&
        cleanup_[kCommitTask].state == TaskState::kFailed;
    return commit_failed ? std::optional(CleanupTask()) : std::nullopt;
  }
  if (setup_.state == TaskState::kFailed) return SetupTask();
  for (const auto& [type, percent] :
       {std::pair(TaskType::kMap, settings_.max_failed_maps_percent),
        {TaskType::kReduce, 0}}) {
    const std::vector<TaskInProgress>& tasks = PhaseOf(type).tasks;
    if (int64_t{Count(type, TaskState::kFailed)} * 100 <=
        percent * std::ssize(tasks))
      continue;
    const auto task =
        std::ranges::find(tasks, TaskState::kFailed, &TaskInProgress::state);
    return TaskId{id_, type, static_cast<int32_t>(task - tasks.begin())};
  }
  return std::nullopt;
}

bool JobInProgress::HasUnsettledMapCommit() const {
  const auto is_unsettled = [this](const Attempt* attempt) {
    return attempt->granted && attempt->id.task.type == TaskType::kMap &&
           !IsFinal(FindTask(attempt->id.task)->state);
  };
  return std::ranges::any_of(live_, is_unsettled) ||
         std::ranges::any_of(revoked_, is_unsettled);
}

std::string JobInProgress::DescribeFailure(const TaskId& id) const {
  const TaskInProgress& task = *FindTask(id);
  const Attempt& last = *task.FindAttempt([](const Attempt& attempt) {
    return attempt.state == AttemptState::kFailed;
  });
  return absl::StrCat(Describe(id), " failed ", Plural(task.failures, "time"),
                      ", last on ", last.worker->host, ": ", last.message);
}

}  // namespace jobtracker
