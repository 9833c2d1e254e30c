#ifndef SCHEDULER_SHARING_DISPATCHER_H_
#define SCHEDULER_SHARING_DISPATCHER_H_

#include <cstdint>
#include <memory>

#include "base/time.h"
#include "scheduler/cluster/cluster.h"
#include "scheduler/placement/placement_policy.h"
#include "scheduler/placement/round.h"
#include "scheduler/sharing/reduce_dispatcher.h"
#include "scheduler/sharing/step_dispatcher.h"

namespace jobtracker {

// Hands out free slots, one map at a time, to whichever job's turn it is.
//
// A job that declines goes to sleep, and is woken by a timer or by a slot on
// its data. So a freed slot is offered only to jobs that have not yet turned
// the like of it down, however many jobs there are.
class Dispatcher {
 public:
  explicit Dispatcher(Cluster& cluster) : cluster_(cluster) {}

  void SetPolicy(PolicyKind kind) { policy_ = MakePolicy(kind); }

  // Does a bounded amount of work. Returns when it should run again if nothing
  // else happens before.
  Time RunRound();

 private:
  void WakeJobs();
  void FillReservations(Round& round);
  // Returns false if it ran out of turns.
  bool HandOutSlots(Round& round);
  // Each returns whether the job got something.
  bool TakeTurn(JobInProgress& job, Round& round);
  bool LaunchRetry(JobInProgress& job, Round& round);
  bool ReserveWorker(JobInProgress& job);
  void DecideOnBadHosts(JobInProgress& job);

  Cluster& cluster_;
  std::unique_ptr<PlacementPolicy> policy_;
  ReduceDispatcher reduces_{cluster_};
  StepDispatcher steps_{cluster_};
  int64_t workers_version_ = 0;
};

}  // namespace jobtracker

#endif  // SCHEDULER_SHARING_DISPATCHER_H_
