// The two cases in which running attempts are killed to make room for others.

#ifndef SCHEDULER_DISPATCH_PREEMPTION_H_
#define SCHEDULER_DISPATCH_PREEMPTION_H_

#include "base/time.h"
#include "scheduler/cluster/cluster.h"
#include "scheduler/cluster/scheduled_job.h"

namespace jobtracker {

// Notes which queues are below their minimum share, and which have been for as
// long as they allow. Those stop waiting for their data. Call before a round.
void NoteStarvation(Cluster& cluster);

// Kills the newest attempts of other queues for those that are still starved.
// Call after a round. Returns when a queue may next preempt.
Time PreemptForStarvedQueues(Cluster& cluster);

// For a stage that found no room. If its own input is whole, tasks that hold
// what it needs, and only wait for their input, give way to it. So reduces
// whose maps still run give way to reduces whose maps are done, and can never
// keep those maps from running. Returns when to call it again, if the stage
// still has no room by then.
Time PreemptEarlyTasksFor(Cluster& cluster, ScheduledStage& stage);

}  // namespace jobtracker

#endif  // SCHEDULER_DISPATCH_PREEMPTION_H_
