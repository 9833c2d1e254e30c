#ifndef SCHEDULER_JOB_STAGE_H_
#define SCHEDULER_JOB_STAGE_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "base/time.h"
#include "scheduler/job/pending_tasks.h"
#include "scheduler/job/task_in_progress.h"
#include "scheduler/resources/demand.h"
#include "scheduler/resources/resources.h"
#include "scheduler/types.h"
#include "splitmeta/ids.h"

namespace jobtracker {

// Hadoop's task IDs have one letter for both commit and abort. The commit is
// task 0 of that type, and the abort task 1.
inline constexpr TaskIndex kAbortTaskNumber = 1;

// The stage that an ID would belong to. Nothing if its type is unknown.
constexpr std::optional<StageKind> StageKindOf(const TaskId& id) {
  switch (id.type) {
    case TaskType::kJobPlan:
      return StageKind::kPlan;
    case TaskType::kJobSetup:
      return StageKind::kSetup;
    case TaskType::kMap:
      return StageKind::kMap;
    case TaskType::kReduce:
      return StageKind::kReduce;
    case TaskType::kJobCleanup:
      return id.index == kAbortTaskNumber ? StageKind::kAbort
                                          : StageKind::kCommit;
  }
  return std::nullopt;
}

// The kind of slot that such a stage's tasks take.
constexpr Resource SlotOf(StageKind kind) {
  if (IsStep(kind)) return Resource::kStepSlots;
  return kind == StageKind::kMap ? Resource::kMapSlots : Resource::kReduceSlots;
}

// What a stage's tasks read.
enum class StageInput : uint8_t { kNone, kSplits, kShuffle };

// What is fixed about a stage.
struct StageDefinition {
  StageKind kind = StageKind::kMap;
  // The ID of task 0. The other tasks' numbers count up from it.
  TaskId first_task;
  // Of each task, at first. `memory` is the exact amount, in bytes.
  Demand demand;
  int64_t memory = 0;
  StageInput input = StageInput::kNone;
  // For kShuffle: the stage whose output it reads.
  StageKind source = StageKind::kMap;
  // Whether another stage reads its output, which then stays on the workers.
  bool feeds_shuffle = false;
  // Whether a task whose split has hosts runs only on one of them.
  bool is_pinned = false;
  int max_attempts = 0;
  // How many of its tasks may fail for good without failing the job.
  int max_failed_percent = 0;
  // The most attempts that are live at once. Zero is no limit.
  int32_t max_running = 0;
};

// Over all runs of the job.
struct StageStatistics {
  std::array<int64_t, 4> launches = {};  // By Locality.
  int64_t failed_attempts = 0;
  int64_t killed_attempts = 0;
  Duration slot_time{};
  // Of the attempts that have ended: all together, and the most of any one.
  Duration cpu_time{};
  Usage largest;
};

// Tasks of one job that are alike: they need the same resources and have the
// same kind of input. It keeps its counts and indexes in step with its tasks.
class Stage {
 public:
  Stage(const StageDefinition& definition, std::vector<TaskInProgress> tasks);

  const StageDefinition& definition() const { return definition_; }
  StageKind kind() const { return definition_.kind; }
  // These three are of a task that starts now. Its memory can grow.
  const Demand& demand() const { return demand_; }
  const Resources& need() const { return demand_.need; }
  int64_t memory() const { return memory_; }
  bool has_grown() const { return memory_ > definition_.memory; }
  // The highest limit at which a pending task has been stopped, or else zero.
  int64_t MemoryKnownTooLittle() const;
  Resource slot() const { return SlotOf(kind()); }
  int64_t slots_per_task() const { return need()[slot()]; }
  bool reads_splits() const { return definition_.input == StageInput::kSplits; }
  bool is_pinned() const { return definition_.is_pinned; }
  bool reads_shuffle() const {
    return definition_.input == StageInput::kShuffle;
  }

  int32_t size() const { return static_cast<int32_t>(tasks_.size()); }
  std::span<const TaskInProgress> tasks() const { return tasks_; }
  const TaskInProgress& task(TaskIndex index) const { return tasks_[index]; }
  TaskId IdOf(TaskIndex index) const {
    const TaskId& first = definition_.first_task;
    return {first.job, first.type, first.index + index};
  }
  TaskIndex IndexOf(const TaskId& id) const {
    return id.index - definition_.first_task.index;
  }

  int32_t Count(TaskState state) const {
    return in_state_[static_cast<size_t>(state)];
  }
  int32_t unfinished() const {
    return Count(TaskState::kPending) + Count(TaskState::kRunning);
  }
  // How many more attempts may start before it is at its `max_running`.
  int32_t headroom() const {
    const int32_t limit = definition_.max_running;
    return limit > 0 ? limit - live_attempts_ : INT32_MAX;
  }
  // A failed task, if more have failed than the job tolerates.
  std::optional<TaskIndex> FindFatalFailure() const;
  const StageStatistics& statistics() const { return statistics_; }

  // Not for a job that had ended when it was built.
  const PendingTasks& pending() const { return *pending_; }

  // If it feeds a shuffle: each task, every time that it has finished.
  std::span<const TaskIndex> finished_tasks() const { return finished_tasks_; }

  // The rest is for JobInProgress.

  void IndexPendingTasks(size_t locations);
  void BindHosts(std::span<const HostId> hosts) { pending_->BindHosts(hosts); }
  void SetHostMissing(HostId host, bool is_missing) {
    pending_->SetMissing(host, is_missing);
  }
  void SetMemory(int64_t bytes);
  void SetState(TaskIndex index, TaskState state);
  // Makes the task pending, as if it had never failed. Only before indexing.
  void Reset(TaskIndex index);
  // Links a live attempt to its task.
  void AddAttempt(Attempt& attempt);
  void NoteMove(Locality from, Locality to);
  void NoteEnd(const Attempt& attempt, bool is_of_this_run);
  // The state of the attempt's task, now that the attempt has ended.
  TaskState StateAfter(const Attempt& ended) const;
  // Forgets, and returns, the attempts that left shuffle output on a worker.
  std::vector<const Attempt*> TakeOutputsOn(SessionId session);

 private:
  const StageDefinition definition_;
  Demand demand_ = definition_.demand;
  int64_t memory_ = definition_.memory;
  // For unfinished tasks whose memory was raised: their last limit.
  absl::flat_hash_map<TaskIndex, int64_t> stopped_at_;
  std::vector<TaskInProgress> tasks_;
  std::array<int32_t, 6> in_state_ = {};  // By TaskState.
  int32_t live_attempts_ = 0;
  StageStatistics statistics_;
  std::optional<PendingTasks> pending_;
  std::vector<TaskIndex> finished_tasks_;
  absl::flat_hash_map<SessionId, std::vector<const Attempt*>> outputs_;
};

}  // namespace jobtracker

#endif  // SCHEDULER_JOB_STAGE_H_
