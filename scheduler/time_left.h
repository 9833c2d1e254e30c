#ifndef SCHEDULER_TIME_LEFT_H_
#define SCHEDULER_TIME_LEFT_H_

#include <optional>

#include "base/time.h"
#include "scheduler/cluster/cluster.h"
#include "splitmeta/ids.h"

namespace jobtracker {

// How long the job's maps will still take if it keeps the slots that it has.
// Nothing while none runs, or the cost model has timed none of its program's.
// The job must be in the scheduler.
std::optional<Duration> TimeLeftForMaps(const Cluster& cluster,
                                        const JobId& id);

}  // namespace jobtracker

#endif  // SCHEDULER_TIME_LEFT_H_
