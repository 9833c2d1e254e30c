// Finds workers that do not see the same output directory as the others.
//
// Nothing says which side has the real one: the set-up may have run on the odd
// worker. So a job carries on only while fewer than half of the workers that
// could run it have missed its output. It is committed only once more workers
// have seen its output than have missed it.

#ifndef SCHEDULER_EVENTS_SHARED_OUTPUT_H_
#define SCHEDULER_EVENTS_SHARED_OUTPUT_H_

#include <string>

#include "scheduler/cluster/cluster.h"
#include "scheduler/workers/worker.h"

namespace jobtracker {

// Ends a live attempt whose worker does not find the job's output. The job then
// keeps off that worker, or fails if there are too many such.
void OnOutputMissing(Cluster& cluster, const Worker& worker,
                     const HeldAttempt& held, const std::string& why);

// For an attempt at the job's commit whose worker does find the output. If too
// few others have, it ends the attempt, so that one more is asked, and returns
// false.
bool ConfirmOutputIsShared(Cluster& cluster, const Worker& worker,
                           const HeldAttempt& held);

}  // namespace jobtracker

#endif  // SCHEDULER_EVENTS_SHARED_OUTPUT_H_
