#ifndef SCHEDULER_SHARING_QUEUES_H_
#define SCHEDULER_SHARING_QUEUES_H_

#include <algorithm>
#include <cstdint>
#include <list>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "absl/container/btree_map.h"
#include "absl/status/status.h"
#include "base/time.h"
#include "scheduler/config.h"
#include "scheduler/job/job_in_progress.h"

namespace jobtracker {

// The jobs of a queue that need the same of a worker. If no free worker suits
// one of them, none suits the rest, and they are passed over together.
struct Lane {
  int jobs = 0;
  // Those that would take a slot now.
  absl::btree_map<JobRank, JobInProgress*> ready;
  int64_t closed_in_round = -1;
  absl::btree_map<ReduceRank, JobInProgress*> ready_to_reduce;
  int64_t closed_to_reduces_in_round = -1;
};

struct Queue {
  std::string name;
  QueueSettings settings;
  bool declared = false;

  int jobs = 0;
  int64_t running_slots = 0;
  int64_t reserved_slots = 0;
  int64_t pending_slots = 0;
  // Its minimum and its limit are about map slots alone.
  int64_t running_reduces = 0;
  // By runner and slots per map.
  std::map<std::pair<std::string, int>, Lane> lanes;

  // How far it is ahead of the other waiting queues, in slots per weight,
  // averaged over the length of a task.
  double lead = 0;
  // Set while it is below its minimum share and may preempt.
  std::optional<Time> preempt_at;
  // It has run out of patience, and its jobs no longer wait for locality.
  bool desperate = false;

  // The ready job whose turn it is, or null. Lanes closed in `round` do not
  // count.
  JobInProgress* First(std::optional<int64_t> round = {}) const;

  int64_t held_slots() const { return running_slots + reserved_slots; }
  // What it is owed now: its minimum, or all that it can use if that is less.
  int64_t min_share() const {
    return std::min<int64_t>(settings.min_slots, running_slots + pending_slots);
  }
  bool HasRoomFor(int64_t slots) const {
    return settings.max_slots == 0 ||
           held_slots() + slots <= settings.max_slots;
  }
  bool CouldEverHold(int slots) const {
    return settings.max_slots == 0 || slots <= settings.max_slots;
  }
};

// Decides whose turn it is. Queues below their minimum share go first, then the
// one with the fewest slots for its weight. Inside a queue it is the job with
// the fewest slots for its priority or, in a FIFO queue, any. Ties go to the
// higher priority, then the earlier job.
class Queues {
 public:
  // A queue that is no longer declared stays as it was until its jobs have
  // ended. Call Update on every job afterwards.
  void Configure(const std::map<std::string, QueueSettings>& declared);

  // Whether a new job may go to this queue.
  absl::Status CheckOpen(const std::string& name) const;

  void Add(JobInProgress& job);
  void Remove(JobInProgress& job);
  // Call when the job's slots, priority or wish for a slot has changed.
  static void Update(JobInProgress& job, int64_t pending_slots, bool ready);

  // The ready job to offer a slot to, or null.
  JobInProgress* Neediest(int64_t round) const;

  // The same two for reduce slots. Jobs whose maps are done go first.
  static void UpdateReduces(JobInProgress& job, bool ready);
  JobInProgress* NextToReduce(int64_t round) const;

  // Slots come whole, so a queue's share at any instant is rounded. This keeps
  // track of the rounding, and the turns even it out over time.
  void AccountFor(Duration elapsed, Duration typical_task);

  std::list<Queue>& all() { return queues_; }
  const std::list<Queue>& all() const { return queues_; }

 private:
  Queue& FindOrAdd(const std::string& name);
  void DropUnused();

  std::list<Queue> queues_;
  bool any_name_allowed_ = true;
};

}  // namespace jobtracker

#endif  // SCHEDULER_SHARING_QUEUES_H_
