#ifndef SCHEDULER_CLUSTER_LOCALITY_WAIT_H_
#define SCHEDULER_CLUSTER_LOCALITY_WAIT_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

#include "base/time.h"
#include "scheduler/job/pending_tasks.h"
#include "scheduler/types.h"

namespace jobtracker {

// What placement remembers of a stage from one round to the next, while the
// stage looks or waits for slots on its data.
class LocalityWait {
 public:
  // Since when it has found no slot on its data.
  std::optional<Time> since() const { return since_; }
  void Begin(Time now) { since_ = since_.value_or(now); }
  void End() { since_.reset(); }

  // Until then no remote read is weighed, since one has just been turned down.
  Time stays_until() const { return stays_until_; }
  void StayUntil(Time time) { stays_until_ = time; }

  // The last comparison that the policy made, if its map has not yet started.
  const std::optional<std::pair<TaskIndex, Comparison>>& comparison() const {
    return comparison_;
  }
  void NoteComparison(TaskIndex map, const Comparison& comparison) {
    comparison_ = {map, comparison};
  }
  // Nothing if the last was for another map.
  std::optional<Comparison> TakeComparison(TaskIndex map) {
    if (!comparison_ || comparison_->first != map) return std::nullopt;
    return std::exchange(comparison_, std::nullopt)->second;
  }

  // Hosts that have fresh tasks and may have a free slot. It has every host
  // that does, unless RenewCandidates says otherwise.
  HostTasksSet& candidates() { return candidates_; }
  // Returns true if the caller must look for candidates anew. `version` changes
  // when a host may have become of use without a slot coming free there.
  bool RenewCandidates(int64_t version, int64_t round) {
    const bool is_current =
        version == version_ && (is_watching_ || round == last_search_);
    version_ = version;
    last_search_ = round;
    return !is_current;
  }
  int64_t last_search_round() const { return last_search_; }

  // While it is watching, Sleepers adds freed hosts to the candidates.
  bool is_watching() const { return is_watching_; }

  // Where a search should start among equal choices, so that none is favoured.
  // Returns the cursor as it was.
  size_t AdvanceCursor(size_t steps = 1) {
    return std::exchange(cursor_, cursor_ + steps);
  }

 private:
  friend class Sleepers;

  std::optional<Time> since_;
  Time stays_until_;
  std::optional<std::pair<TaskIndex, Comparison>> comparison_;
  HostTasksSet candidates_;
  bool is_watching_ = false;
  int64_t version_ = -1;
  int64_t last_search_ = -1;
  size_t cursor_ = 0;
};

// How far a scan over a stage's tasks has come, so that it can go on in a later
// round. What it found out holds only while the version stays the same.
class TaskScan {
 public:
  bool IsFor(int64_t version) const { return version == version_; }
  void Restart(int64_t version, TaskIndex from) {
    version_ = version;
    position_ = from;
  }
  TaskIndex position() const { return position_; }
  void Advance() { ++position_; }

 private:
  int64_t version_ = -1;
  TaskIndex position_ = 0;
};

}  // namespace jobtracker

#endif  // SCHEDULER_CLUSTER_LOCALITY_WAIT_H_
