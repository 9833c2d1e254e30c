#ifndef SCHEDULER_EVENTS_OUT_OF_MEMORY_H_
#define SCHEDULER_EVENTS_OUT_OF_MEMORY_H_

#include <string>

#include "scheduler/cluster/cluster.h"

namespace jobtracker {

// Ends a live attempt that its worker has stopped for its memory. If the job
// allows more, all of the stage's tasks get that from now on, and the attempt
// costs its task no retry. Either way it is no fault of the host's.
void OnOutOfMemory(Cluster& cluster, const Worker& worker,
                   const HeldAttempt& held, std::string message);

// A stage's memory may have grown past all the workers that are left to its
// pending tasks. They then get what the largest of those has, unless one of
// them has been stopped with that much already.
void LowerMemoryThatFitsNowhere(Cluster& cluster);

}  // namespace jobtracker

#endif  // SCHEDULER_EVENTS_OUT_OF_MEMORY_H_
