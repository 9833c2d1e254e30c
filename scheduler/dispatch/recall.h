#ifndef SCHEDULER_DISPATCH_RECALL_H_
#define SCHEDULER_DISPATCH_RECALL_H_

#include "scheduler/cluster/scheduled_job.h"
#include "scheduler/placement/placer.h"

namespace jobtracker {

// Kills maps whose workers report that remote reads hold them up, if starting
// again in a free slot on their data is quicker, and starts them there. Unlike
// a second attempt, that takes no extra slot and relieves the network.
void RecallSlowReads(ScheduledStage& stage, Placer& placer);

}  // namespace jobtracker

#endif  // SCHEDULER_DISPATCH_RECALL_H_
