// Guesses at the future, from what has finished and what is running.

#ifndef SCHEDULER_WAIT_ESTIMATE_H_
#define SCHEDULER_WAIT_ESTIMATE_H_

#include "base/time.h"
#include "scheduler/round.h"

namespace jobtracker {

// How long a map of the job will take on its data.
Duration ExpectedDuration(const Cluster& cluster, const JobInProgress& job);

// How long until the last of the maps that wait for the same hosts as this one
// could start on one of them. Duration::max() if none has a usable worker.
Duration ExpectedLocalWait(const Round& round, const JobInProgress& job,
                           MapIndex map);

}  // namespace jobtracker

#endif  // SCHEDULER_WAIT_ESTIMATE_H_
