#include "scheduler/job/stage.h"

#include <algorithm>
#include <utility>

#include "base/limits.h"
#include "scheduler/resources/resource_kind.h"

namespace jobtracker {

Stage::Stage(const StageDefinition& definition,
             std::vector<TaskInProgress> tasks)
    : definition_(definition), tasks_(std::move(tasks)) {
  in_state_[static_cast<size_t>(TaskState::kPending)] = size();
}

std::optional<TaskIndex> Stage::FindFatalFailure() const {
  if (int64_t{Count(TaskState::kFailed)} * 100 <=
      int64_t{definition_.max_failed_percent} * size()) {
    return std::nullopt;
  }
  return std::ranges::find(tasks_, TaskState::kFailed, &TaskInProgress::state) -
         tasks_.begin();
}

int64_t Stage::MemoryKnownTooLittle() const {
  int64_t highest = 0;
  for (const auto& [index, limit] : stopped_at_) {
    if (tasks_[index].state == TaskState::kPending) {
      highest = std::max(highest, limit);
    }
  }
  return highest;
}

void Stage::SetMemory(int64_t bytes) {
  memory_ = bytes;
  demand_.need[Resource::kMemory] = MemoryNeedOf(bytes);
}

void Stage::IndexPendingTasks(size_t locations) {
  pending_.emplace(tasks_,
                   reads_splits() ? std::optional(locations) : std::nullopt);
}

void Stage::SetState(TaskIndex index, TaskState state) {
  TaskInProgress& task = tasks_[index];
  if (pending_ && task.state == TaskState::kPending) pending_->Remove(index);
  --in_state_[static_cast<size_t>(task.state)];
  task.state = state;
  ++in_state_[static_cast<size_t>(task.state)];
  if (pending_ && task.state == TaskState::kPending) pending_->Add(index);
  if (definition_.feeds_shuffle && IsFinal(state)) {
    finished_tasks_.push_back(index);
  }
}

void Stage::Reset(TaskIndex index) {
  tasks_[index].failures = 0;
  SetState(index, TaskState::kPending);
}

void Stage::AddAttempt(Attempt& attempt) {
  TaskInProgress& task = tasks_[IndexOf(attempt.id.task)];
  attempt.previous = std::exchange(task.last_attempt, &attempt);
  ++task.live_attempts;
  ++live_attempts_;
  ++statistics_.launches[static_cast<size_t>(attempt.locality)];
}

void Stage::NoteMove(Locality from, Locality to) {
  --statistics_.launches[static_cast<size_t>(from)];
  ++statistics_.launches[static_cast<size_t>(to)];
}

void Stage::NoteEnd(const Attempt& attempt, bool is_of_this_run) {
  TaskInProgress& task = tasks_[IndexOf(attempt.id.task)];
  --task.live_attempts;
  --live_attempts_;
  if (attempt.state == AttemptState::kFailed) {
    ++statistics_.failed_attempts;
    if (is_of_this_run) ++task.failures;
  }
  if (attempt.state == AttemptState::kKilled) ++statistics_.killed_attempts;
  statistics_.slot_time +=
      attempt.time_in_slots.value_or(attempt.finish - attempt.start) *
      slots_per_task();
  statistics_.cpu_time = Duration(
      SaturatingAdd(statistics_.cpu_time.count(), attempt.usage.cpu.count()));
  Usage& largest = statistics_.largest;
  largest = {std::max(largest.cpu, attempt.usage.cpu),
             std::max(largest.peak_memory, attempt.usage.peak_memory)};
  if (attempt.raised_memory > 0) {
    SetMemory(std::max(memory_, attempt.raised_memory));
    stopped_at_[IndexOf(attempt.id.task)] = attempt.memory_limit;
  } else if (attempt.state == AttemptState::kSucceeded &&
             !stopped_at_.empty()) {
    stopped_at_.erase(IndexOf(attempt.id.task));
  }
  if (definition_.feeds_shuffle && attempt.has_output()) {
    outputs_[attempt.worker->session].push_back(&attempt);
  }
}

TaskState Stage::StateAfter(const Attempt& ended) const {
  const TaskInProgress& task = tasks_[IndexOf(ended.id.task)];
  if (ended.has_output()) return TaskState::kSucceeded;
  if (task.live_attempts > 0) return TaskState::kRunning;
  const int allowed = IsStep(kind()) && ended.failure_is_permanent
                          ? 1
                          : definition_.max_attempts;
  return task.failures >= allowed && !ended.output_lost ? TaskState::kFailed
                                                        : TaskState::kPending;
}

std::vector<const Attempt*> Stage::TakeOutputsOn(SessionId session) {
  auto outputs = outputs_.extract(session);
  if (outputs.empty()) return {};
  return std::move(outputs.mapped());
}

}  // namespace jobtracker
