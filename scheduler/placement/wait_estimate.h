// Estimates of the future, from what has finished and what is running.

#ifndef SCHEDULER_PLACEMENT_WAIT_ESTIMATE_H_
#define SCHEDULER_PLACEMENT_WAIT_ESTIMATE_H_

#include <cstddef>
#include <span>

#include "base/time.h"
#include "scheduler/cluster/cluster.h"
#include "scheduler/cluster/scheduled_job.h"
#include "scheduler/job/pending_tasks.h"

namespace jobtracker {

// How long a map of the stage will take on its data.
Duration ExpectedDuration(const Cluster& cluster, const ScheduledStage& stage);

// How long until the last of the stage's maps that wait for these hosts could
// start on one of them, if each has `replicas` hosts to choose from.
// Duration::max() if none has a usable worker.
Duration ExpectedWait(const Cluster& cluster, const ScheduledStage& stage,
                      std::span<const HostTasks* const> hosts, size_t replicas);

}  // namespace jobtracker

#endif  // SCHEDULER_PLACEMENT_WAIT_ESTIMATE_H_
