// Guesses at the future, from what has finished and what is running.

#ifndef SCHEDULER_PLACEMENT_WAIT_ESTIMATE_H_
#define SCHEDULER_PLACEMENT_WAIT_ESTIMATE_H_

#include <span>

#include "base/time.h"
#include "scheduler/placement/round.h"

namespace jobtracker {

// How long a map of the job will take on its data.
Duration ExpectedDuration(const Cluster& cluster, const JobInProgress& job);

// How long until the last of the job's maps that wait for these hosts could
// start on one of them, if each has `replicas` hosts to choose from.
// Duration::max() if none has a usable worker.
Duration ExpectedWait(const Round& round, const JobInProgress& job,
                      std::span<const HostMaps* const> hosts, size_t replicas);

}  // namespace jobtracker

#endif  // SCHEDULER_PLACEMENT_WAIT_ESTIMATE_H_
