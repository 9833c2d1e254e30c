#ifndef SCHEDULER_DISPATCH_DISPATCHER_H_
#define SCHEDULER_DISPATCH_DISPATCHER_H_

#include <memory>
#include <vector>

#include "absl/strings/string_view.h"
#include "base/time.h"
#include "scheduler/cluster/cluster.h"
#include "scheduler/dispatch/rotation.h"
#include "scheduler/placement/placement_policy.h"
#include "scheduler/placement/placer.h"
#include "scheduler/resources/resources.h"

namespace jobtracker {

// Hands out free resources, one task at a time. Maps, reduces and steps all go
// the same way: the queues name a stage, and the stage takes a worker or
// declines.
//
// A stage that declines in order to wait for its data goes to sleep. It gets no
// offers until it is woken, so waiting stages do not slow a round down.
class Dispatcher {
 public:
  explicit Dispatcher(Cluster& cluster) : cluster_(cluster) {}

  void SetPolicy(absl::string_view name) { policy_ = MakePolicy(name); }

  // Does a bounded amount of work. Returns when it should run again if nothing
  // else happens before.
  Time RunRound();

 private:
  // Offers room to one stage after another, as `next` names them. Returns false
  // if it stopped at its bound and not for want of room or takers.
  bool HandOut(ScheduledStage* (Dispatcher::*next)() const, Placer& placer);
  // These return null if no stage wants what is free.
  ScheduledStage* NextFor(Resource slot) const;
  ScheduledStage* NextStep() const { return NextFor(Resource::kStepSlots); }
  ScheduledStage* NextMapOrReduce() const;

  // Each of these returns whether the stage got something.
  bool Offer(ScheduledStage& stage, Placer& placer);
  bool LaunchWithoutWaiting(ScheduledStage& stage, Placer& placer);
  bool LaunchByLocality(ScheduledStage& stage, Placer& placer);
  bool LaunchForReservation(ScheduledStage& stage, Placer& placer);

  // For a stage that has found no room.
  void PassOver(ScheduledStage& stage);
  void PreemptFor(ScheduledStage& stage);
  void FillReservations(Placer& placer);

  Cluster& cluster_;
  std::unique_ptr<PlacementPolicy> policy_;
  // The stages that have found no room in this round, in their order in line.
  std::vector<ScheduledStage*> passed_over_;
  // By the kind of slot.
  PerResource<Rotation> rotations_;
  // When the next task that is backing off may start or preempt, as seen in
  // this round.
  Time next_retry_ = kNever;
};

}  // namespace jobtracker

#endif  // SCHEDULER_DISPATCH_DISPATCHER_H_
