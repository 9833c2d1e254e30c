#ifndef SCHEDULER_QUEUES_QUEUE_H_
#define SCHEDULER_QUEUES_QUEUE_H_

#include <cstdint>
#include <list>
#include <optional>
#include <string>
#include <utility>

#include "absl/container/btree_map.h"
#include "base/time.h"
#include "scheduler/config.h"
#include "scheduler/resources/demand.h"
#include "scheduler/resources/resources.h"
#include "scheduler/types.h"
#include "splitmeta/ids.h"

namespace jobtracker {

class FairShare;

// A stage's place in its queue. The lowest is served first.
struct Rank {
  // It would only wait for the tasks before it, and so comes after the others.
  bool awaits_input = false;
  // Its dominant share, divided by the weight of its job's priority.
  double share = 0;
  int negated_priority = 0;
  JobId job;
  StageKind stage = StageKind::kMap;

  auto operator<=>(const Rank&) const = default;
};

struct RankedStage {
  Rank rank;
  FairShare* stage;
};

// What the stages of a queue hold and ask for.
struct QueueUsage {
  Resources running;
  // For tasks that have a worker reserved.
  Resources reserved;
  // For tasks that could start.
  Resources pending;
  // The part of `pending` whose stages have turned free slots down, to wait for
  // one on their data.
  Resources waiting_for_data;

  Resources held() const { return running + reserved; }
};

// A named share of the cluster, and the order of the stages that want more.
class Queue {
 public:
  // `cluster` is the capacity of all workers, and must outlive this.
  Queue(std::string name, const Resources& cluster)
      : name_(std::move(name)), cluster_(cluster) {}
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;

  const std::string& name() const { return name_; }
  const QueueSettings& settings() const { return settings_; }
  int jobs() const { return jobs_; }
  const QueueUsage& usage() const { return usage_; }

  // The dominant share of the cluster that `held` is, counted in slots of that
  // kind: its own slots, or as many as its share of another resource is worth.
  double InSlots(const Resources& held, Resource slot) const {
    const auto slots = static_cast<double>(held[slot]);
    return held.has_shared() ? std::max(slots, SharedInSlots(held, slot))
                             : slots;
  }

  // The limit and the minimum are about map slots alone.
  int64_t limit() const {
    return settings_.max_slots > 0 ? settings_.max_slots : INT32_MAX;
  }
  bool CouldEverHold(const Resources& need) const {
    return need[Resource::kMapSlots] <= limit();
  }
  bool HasRoomFor(const Resources& need) const {
    return need[Resource::kMapSlots] <=
           std::max<int64_t>(limit() - held_map_slots(), 0);
  }
  int64_t held_map_slots() const {
    return usage_.running[Resource::kMapSlots] +
           usage_.reserved[Resource::kMapSlots];
  }
  // What it is owed now: its minimum, or all that it can use if that is less.
  int64_t min_share() const {
    return std::min<int64_t>(settings_.min_slots,
                             usage_.running[Resource::kMapSlots] +
                                 usage_.pending[Resource::kMapSlots]);
  }
  // Negative if it runs more than that.
  int64_t shortfall() const {
    return min_share() - usage_.running[Resource::kMapSlots];
  }

  // The first of the stages that would take such a slot now. Those that were
  // skipped in `round` do not count.
  std::optional<RankedStage> First(Resource slot,
                                   std::optional<int64_t> round = {}) const;
  size_t CountReadyStages() const;

  // It has been below its minimum share for as long as it allows. Its stages no
  // longer wait for their data.
  bool is_starved() const { return is_starved_; }
  // When it may next preempt. Set only while it is below its minimum share.
  std::optional<Time> preempt_at() const { return preempt_at_; }
  // Updates those two. Returns whether it has just become starved.
  bool CheckStarvation(Time now);
  void PostponePreemption(Time until) { preempt_at_ = until; }

 private:
  friend class FairShare;
  friend class Queues;

  // Stages that need the same of a worker. If no free worker could run one of
  // them, none could run the rest, and they are skipped together.
  struct SchedulingClass {
    Demand demand;
    int stages = 0;
    // Those that would take a slot now, apart from `last_changed`.
    absl::btree_map<Rank, FairShare*> ready;
    // A stage mostly changes many times in a row, so the last one to change is
    // not filed in `ready` until another does.
    FairShare* last_changed = nullptr;
    int64_t skipped_in_round = -1;
  };

  double SharedInSlots(const Resources& held, Resource slot) const;

  const std::string name_;
  const Resources& cluster_;
  QueueSettings settings_;
  bool is_declared_ = false;

  int jobs_ = 0;
  QueueUsage usage_;
  // By the kind of slot that they take.
  PerResource<std::list<SchedulingClass>> classes_;
  // How far it is ahead of the other waiting queues, in map slots per weight,
  // averaged over the length of a task.
  double lead_ = 0;

  std::optional<Time> preempt_at_;
  bool is_starved_ = false;
};

}  // namespace jobtracker

#endif  // SCHEDULER_QUEUES_QUEUE_H_
