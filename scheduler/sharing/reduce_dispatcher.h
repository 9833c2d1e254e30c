#ifndef SCHEDULER_SHARING_REDUCE_DISPATCHER_H_
#define SCHEDULER_SHARING_REDUCE_DISPATCHER_H_

#include "scheduler/cluster/cluster.h"

namespace jobtracker {

// Hands out reduce slots.
//
// A reduce that waits for maps holds no map slot, so it cannot keep those maps
// from running. It could keep another job's reduces from running, though, and
// so it gives way to a job whose maps are done.
class ReduceDispatcher {
 public:
  explicit ReduceDispatcher(Cluster& cluster) : cluster_(cluster) {}

  // Returns false if it ran out of turns.
  bool HandOutSlots();

 private:
  bool LaunchOne(JobInProgress& job);
  void MakeRoomFor(JobInProgress& job);

  Cluster& cluster_;
  size_t cursor_ = 0;
};

// Whether it is a reduce that has nothing to do but wait for maps.
bool IsWaitingForMaps(const JobInProgress& job, const Attempt& attempt);

}  // namespace jobtracker

#endif  // SCHEDULER_SHARING_REDUCE_DISPATCHER_H_
