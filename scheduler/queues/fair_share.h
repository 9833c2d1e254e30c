#ifndef SCHEDULER_QUEUES_FAIR_SHARE_H_
#define SCHEDULER_QUEUES_FAIR_SHARE_H_

#include <cstdint>
#include <list>
#include <optional>

#include "scheduler/job/job_in_progress.h"
#include "scheduler/job/stage.h"
#include "scheduler/queues/queue.h"
#include "scheduler/resources/resources.h"

namespace jobtracker {

class ScheduledStage;

// Whether a stage is offered slots.
enum class Availability : uint8_t {
  kAwake,
  // Not until a slot on its data comes free, or its timer runs out.
  kWaitingForData,
  // Not until something else changes.
  kSetAside,
};

// One stage's entry in its queue: what the stage holds and asks for. Each
// change also updates the queue's totals and the stage's place in its order.
class FairShare {
 public:
  // All four must outlive this.
  FairShare(ScheduledStage& owner, const JobInProgress& job, const Stage& stage,
            Queue& queue);
  FairShare(const FairShare&) = delete;
  FairShare& operator=(const FairShare&) = delete;
  ~FairShare();

  ScheduledStage& owner() const { return owner_; }
  const Queue& queue() const { return queue_; }
  Resource slot() const { return stage_.slot(); }
  const Resources& need() const { return class_->demand.need; }
  const Resources& running() const { return running_; }
  Resources held() const { return running_ + need() * reserved_tasks_; }
  // Of its job's priority: from 1/4 for the lowest to 4 for the highest.
  double weight() const {
    return (1 << static_cast<int>(job_.settings().priority)) / 8.0;
  }
  int64_t reserved_tasks() const { return reserved_tasks_; }
  // The tasks that could start now.
  int64_t pending_tasks() const { return pending_tasks_; }
  Resources pending() const { return need() * pending_tasks_; }
  // Whether it would take a slot now.
  bool is_ready() const {
    return pending_tasks_ > reserved_tasks_ &&
           availability_ == Availability::kAwake;
  }
  Rank CurrentRank() const;

  // The changes may be negative.
  void AddRunning(const Resources& change);
  void AddReservedTasks(int64_t change);
  // This also takes in the job's priority and the queue's settings anew.
  void SetPendingTasks(int64_t tasks);
  void SetAvailability(Availability availability);
  // Takes in what the stage's tasks need now. It must have no reservation.
  void UpdateDemand();
  // No free worker could run it, so its queue skips it, and all stages that
  // need the same, for the rest of the round.
  void SkipForRound(int64_t round) { class_->skipped_in_round = round; }

 private:
  void JoinClass();
  void LeaveClass();
  // Makes this the `last_changed` of its class, and files the one before it.
  void NoteChange();

  ScheduledStage& owner_;
  const JobInProgress& job_;
  const Stage& stage_;
  Queue& queue_;
  std::list<Queue::SchedulingClass>::iterator class_;

  Resources running_;
  int64_t reserved_tasks_ = 0;
  int64_t pending_tasks_ = 0;
  Availability availability_ = Availability::kAwake;
  // Its key among its class's ready stages, while it is filed there.
  std::optional<Rank> filed_as_;
};

}  // namespace jobtracker

#endif  // SCHEDULER_QUEUES_FAIR_SHARE_H_
