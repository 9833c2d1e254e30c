#ifndef SCHEDULER_SHARING_PREEMPTION_H_
#define SCHEDULER_SHARING_PREEMPTION_H_

#include "base/time.h"
#include "scheduler/cluster/cluster.h"

namespace jobtracker {

// Notes which queues are below their minimum share, and which have been for as
// long as they allow. Those stop waiting for locality. Call before a round.
void NoteStarvation(Cluster& cluster);

// Kills the newest attempts of other queues for those that are still starved.
// Call after a round. Returns when a queue's patience next runs out.
Time Preempt(Cluster& cluster);

}  // namespace jobtracker

#endif  // SCHEDULER_SHARING_PREEMPTION_H_
