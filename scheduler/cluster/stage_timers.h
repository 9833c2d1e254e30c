#ifndef SCHEDULER_CLUSTER_STAGE_TIMERS_H_
#define SCHEDULER_CLUSTER_STAGE_TIMERS_H_

#include <optional>
#include <utility>

#include "absl/container/btree_map.h"
#include "base/time.h"
#include "scheduler/types.h"
#include "splitmeta/ids.h"

namespace jobtracker {

class ScheduledStage;

// Orders stages by job, and then as they run.
using StageId = std::pair<JobId, StageKind>;

// One stage's timer. It belongs to one StageTimers.
class StageTimer {
 public:
  StageTimer(ScheduledStage& stage, StageId id)
      : stage_(stage), id_(std::move(id)) {}

  bool is_set() const { return due_.has_value(); }

 private:
  friend class StageTimers;

  ScheduledStage& stage_;
  const StageId id_;
  std::optional<Time> due_;
};

// The timers that are set, in the order in which they run out.
class StageTimers {
 public:
  // Pass std::nullopt to clear the timer.
  void Set(StageTimer& timer, std::optional<Time> due) {
    if (timer.due_) stages_.erase({*timer.due_, timer.id_});
    timer.due_ = due;
    if (due) stages_.emplace(std::pair(*due, timer.id_), &timer.stage_);
  }

  Time next_due() const {
    return stages_.empty() ? kNever : stages_.begin()->first.first;
  }
  // The first stage whose timer runs out by then, or null. The timer stays set.
  ScheduledStage* FirstDue(Time time) const {
    const bool is_due = !stages_.empty() && next_due() <= time;
    return is_due ? stages_.begin()->second : nullptr;
  }
  size_t size() const { return stages_.size(); }

 private:
  absl::btree_map<std::pair<Time, StageId>, ScheduledStage*> stages_;
};

}  // namespace jobtracker

#endif  // SCHEDULER_CLUSTER_STAGE_TIMERS_H_
