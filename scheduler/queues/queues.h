#ifndef SCHEDULER_QUEUES_QUEUES_H_
#define SCHEDULER_QUEUES_QUEUES_H_

#include <cstdint>
#include <list>
#include <map>
#include <string>

#include "absl/status/status.h"
#include "base/time.h"
#include "scheduler/config.h"
#include "scheduler/queues/fair_share.h"
#include "scheduler/queues/queue.h"
#include "scheduler/resources/resources.h"

namespace jobtracker {

// All queues, and which stage is offered the next slot.
//
// Queues below their minimum share go first, then the one with the smallest
// dominant share for its weight: the largest part that it holds of the slots,
// the memory or any other resource. Inside a queue it is the job with the
// smallest for its priority; a FIFO queue ignores what jobs hold. Ties go to
// the higher priority, then the earlier job. Each kind of slot is shared out on
// its own.
class Queues {
 public:
  // `cluster` is the capacity of all workers, and must outlive this.
  explicit Queues(const Resources& cluster) : cluster_(cluster) {}

  // A queue that is no longer declared stays as it was until its jobs have
  // ended.
  void Configure(const std::map<std::string, QueueSettings>& declared);

  // Whether a new job may go to this queue.
  absl::Status CheckOpen(const std::string& name) const;
  // These count jobs, so that a queue lasts as long as it has any.
  Queue& Join(const std::string& name);
  void Leave(const std::string& name);

  // The stage to offer such a slot to, or null.
  FairShare* Next(Resource slot, int64_t round) const;

  // For a map and a reduce that want the same resource.
  static bool GoesBefore(const FairShare& a, const FairShare& b);
  // Whether `waiting`, which found no room, is so far behind `rival` that room
  // should be left idle for it. Short of that, smaller tasks fill the gaps.
  static bool IsOwedRoom(const FairShare& waiting, const FairShare& rival);

  // Tasks come whole, so a queue's share at any instant is rounded. This keeps
  // track of the rounding, which `Next` then evens out over time.
  void AccountFor(Duration elapsed, Duration typical_task);

  std::list<Queue>& all() { return queues_; }
  const std::list<Queue>& all() const { return queues_; }
  // One part of their usage, summed over all queues.
  Resources Total(Resources QueueUsage::* part) const;

 private:
  // Where a queue stands for one kind of slot. The lowest goes first.
  struct Standing {
    bool awaits_input = false;
    bool has_min_share = true;
    double queue_share = 0;
    // The rest break ties, by the queue's first stage. This one is only for
    // reduces.
    double job_share = 0;
    int negated_priority = 0;
    JobId job;

    auto operator<=>(const Standing&) const = default;
  };

  // Where two stages stand against each other: as queues if theirs differ, and
  // else as jobs.
  struct Contest;

  static Standing StandingOf(const Queue& queue, const Rank& first,
                             Resource slot);
  Queue& FindOrAdd(const std::string& name);
  void DropUnused();

  const Resources& cluster_;
  std::list<Queue> queues_;
  bool any_name_allowed_ = true;
};

}  // namespace jobtracker

#endif  // SCHEDULER_QUEUES_QUEUES_H_
