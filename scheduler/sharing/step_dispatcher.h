#ifndef SCHEDULER_SHARING_STEP_DISPATCHER_H_
#define SCHEDULER_SHARING_STEP_DISPATCHER_H_

#include <cstddef>

#include "base/time.h"
#include "scheduler/cluster/cluster.h"

namespace jobtracker {

// Launches jobs' set-up, commit and abort steps, going round the workers.
class StepDispatcher {
 public:
  explicit StepDispatcher(Cluster& cluster) : cluster_(cluster) {}

  // Returns when the next step that is backing off is due.
  Time LaunchSteps();

 private:
  // Returns whether any worker with the job's runner had room for a step.
  bool OfferStep(JobInProgress& job);

  Cluster& cluster_;
  size_t cursor_ = 0;
};

}  // namespace jobtracker

#endif  // SCHEDULER_SHARING_STEP_DISPATCHER_H_
