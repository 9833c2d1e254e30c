#include "scheduler/job_in_progress.h"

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
  maps_.reserve(splits.splits.size());
  for (const TaskSplitMetaInfo& split : splits.splits) {
    maps_.push_back({.split = split,
                     .slots = static_cast<uint16_t>(settings_.slots_per_map)});
    input_length_ = SaturatingAdd(input_length_, split.input_data_length);
  }
  maps_in_state_[Index(TaskState::kPending)] =
      static_cast<int32_t>(maps_.size());
}

absl::Status JobInProgress::Restore(const Attempt& stored) {
  const TaskId& id = stored.id.task;
  if (FindTask(id) == nullptr) return Invalid("no task ", ToString(id));
  Attempt& attempt = Append(stored);
  const bool ended = IsFinal(attempt.state);
  if (ended) CountEnd(attempt);
  // Of earlier runs, only the maps' successes still count.
  const bool counts =
      attempt.run == progress_.run ||
      (attempt.state == AttemptState::kSucceeded && id.type == TaskType::kMap);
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
  for (MapIndex map = 0; map < std::ssize(maps_); ++map) {
    if (maps_[map].state == TaskState::kSucceeded) continue;
    maps_[map].failures = 0;
    SetState(MapId(map), TaskState::kPending);
  }
  for (TaskInProgress* step :
       {&setup_, &cleanup_[kCommitTask], &cleanup_[kAbortTask]}) {
    *step = {.last_attempt = step->last_attempt};
  }
}

void JobInProgress::IndexHosts(std::span<const HostId> hosts) {
  pending_ = PendingMaps(maps_, hosts);
  indexed_ = true;
}

const TaskInProgress* JobInProgress::FindTask(const TaskId& id) const {
  std::span<const TaskInProgress> tasks;
  if (id.type == TaskType::kMap) tasks = maps_;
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

TaskState JobInProgress::StateOf(const TaskInProgress& map) const {
  return progress_.outcome && !IsFinal(map.state) ? TaskState::kKilled
                                                  : map.state;
}

int32_t JobInProgress::CountMaps(TaskState state) const {
  if (!progress_.outcome) return maps_in_state_[Index(state)];
  if (state != TaskState::kKilled) {
    return IsFinal(state) ? maps_in_state_[Index(state)] : 0;
  }
  return maps_in_state_[Index(TaskState::kPending)] +
         maps_in_state_[Index(TaskState::kRunning)];
}

double JobInProgress::FractionDone() const {
  if (maps_.empty() || progress_.outcome == JobState::kSucceeded) return 1;
  double done = CountMaps(TaskState::kSucceeded);
  for (const Attempt* attempt : live_) {
    if (attempt->reason != PlacementReason::kSpeculation) {
      done += attempt->progress;
    }
  }
  return std::min(1.0, done / static_cast<double>(maps_.size()));
}

Counters JobInProgress::AllCounters() const {
  Counters counters = progress_.counters;
  const auto set = [&counters](const char* name, int64_t value) {
    counters[{kJobCounters, name}] = value;
  };
  set("TOTAL_LAUNCHED_MAPS",
      std::reduce(map_launches_.begin(), map_launches_.end()));
  set("DATA_LOCAL_MAPS", map_launches_[Index(Locality::kNodeLocal)]);
  set("RACK_LOCAL_MAPS", map_launches_[Index(Locality::kRackLocal)]);
  set("OFF_RACK_MAPS", map_launches_[Index(Locality::kOffRack)]);
  set("OTHER_LOCAL_MAPS", map_launches_[Index(Locality::kNone)]);
  set("NUM_FAILED_MAPS", failed_map_attempts_);
  set("NUM_KILLED_MAPS", killed_map_attempts_);
  set("SLOTS_MILLIS_MAPS", map_slot_time_.count());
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
  const TaskId step =
      progress_.outcome ? CleanupTask() : TaskId{id_, TaskType::kJobSetup, 0};
  if (FindTask(step)->state != TaskState::kPending) return std::nullopt;
  return step;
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
    if (attempt->granted && IsFinal(attempt->state)) {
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

Attempt& JobInProgress::StartAttempt(Attempt attempt) {
  attempt.run = progress_.run;
  SetState(attempt.id.task, TaskState::kRunning);
  return Append(std::move(attempt));
}

void JobInProgress::MoveAttempt(Attempt& attempt,
                                std::shared_ptr<const WorkerInfo> worker,
                                Locality locality) {
  --map_launches_[Index(attempt.locality)];
  ++map_launches_[Index(locality)];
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
  unsaved_attempts_.Insert(attempt);
  unsaved_ = true;
  return true;
}

void JobInProgress::EndAttempt(Attempt& attempt, AttemptState state, Time now) {
  attempt.state = state;
  attempt.finish = now;
  if (state == AttemptState::kSucceeded) attempt.progress = 1;
  CountEnd(attempt);
  unsaved_attempts_.Insert(attempt);
  unsaved_ = true;

  const TaskId& id = attempt.id.task;
  if (TaskOf(id).state != TaskState::kSucceeded)
    SetState(id, StateAfter(attempt));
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
      CountMaps(TaskState::kPending) + CountMaps(TaskState::kRunning) == 0) {
    Decide(JobState::kSucceeded, "");
  }
  if (!progress_.outcome || ended()) return;
  // If nothing ran, no worker has touched the output, and none is needed.
  const bool needs_cleanup = settings_.has_output && has_attempt_in_run_;
  if (needs_cleanup && !IsFinal(FindTask(CleanupTask())->state)) return;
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

TaskInProgress& JobInProgress::TaskOf(const TaskId& id) {
  if (id.type == TaskType::kMap) return maps_[id.index];
  return id.type == TaskType::kJobSetup ? setup_ : cleanup_[id.index];
}

TaskId JobInProgress::CleanupTask() const {
  return {id_, TaskType::kJobCleanup,
          progress_.outcome == JobState::kSucceeded ? kCommitTask : kAbortTask};
}

Attempt& JobInProgress::Append(Attempt attempt) {
  Attempt& added = attempts_.emplace_back(std::move(attempt));
  TaskInProgress& task = TaskOf(added.id.task);
  added.previous = std::exchange(task.last_attempt, &added);
  ++task.live_attempts;
  live_.Insert(added);
  has_attempt_in_run_ |= added.run == progress_.run;
  if (added.id.task.type == TaskType::kMap) {
    ++map_launches_[Index(added.locality)];
  }
  return added;
}

void JobInProgress::CountEnd(Attempt& attempt) {
  TaskInProgress& task = TaskOf(attempt.id.task);
  --task.live_attempts;
  live_.Erase(attempt);
  const bool failed = attempt.state == AttemptState::kFailed;
  if (failed && attempt.run == progress_.run) ++task.failures;
  if (attempt.granted && attempt.state != AttemptState::kSucceeded) {
    revoked_.push_back(&attempt);
  }
  if (attempt.id.task.type != TaskType::kMap) return;
  map_slot_time_ += (attempt.finish - attempt.start) * task.slots;
  if (failed) ++failed_map_attempts_;
  if (attempt.state == AttemptState::kKilled) ++killed_map_attempts_;
}

void JobInProgress::SetState(const TaskId& id, TaskState state) {
  TaskInProgress& task = TaskOf(id);
  if (id.type != TaskType::kMap) {
    task.state = state;
    return;
  }
  if (indexed_ && task.state == TaskState::kPending) pending_.Remove(id.index);
  --maps_in_state_[Index(task.state)];
  task.state = state;
  ++maps_in_state_[Index(state)];
  if (indexed_ && state == TaskState::kPending) pending_.Add(id.index);
}

TaskState JobInProgress::StateAfter(const Attempt& ended) const {
  const TaskId& id = ended.id.task;
  const TaskInProgress& task = *FindTask(id);
  if (ended.state == AttemptState::kSucceeded) return TaskState::kSucceeded;
  if (task.live_attempts > 0) return TaskState::kRunning;
  const int allowed =
      id.type == TaskType::kMap ? settings_.max_map_attempts : kMaxStepAttempts;
  return task.failures >= allowed ? TaskState::kFailed : TaskState::kPending;
}

std::optional<TaskId> JobInProgress::FindFatalFailure() const {
  if (progress_.outcome) {
    const bool commit_failed =
        progress_.outcome == JobState::kSucceeded &&
        cleanup_[kCommitTask].state == TaskState::kFailed;
    return commit_failed ? std::optional(CleanupTask()) : std::nullopt;
  }
  if (setup_.state == TaskState::kFailed)
    return TaskId{id_, TaskType::kJobSetup, 0};
  if (int64_t{CountMaps(TaskState::kFailed)} * 100 <=
      settings_.max_failed_maps_percent * std::ssize(maps_)) {
    return std::nullopt;
  }
  const auto map =
      std::ranges::find(maps_, TaskState::kFailed, &TaskInProgress::state);
  return MapId(static_cast<MapIndex>(map - maps_.begin()));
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
