#ifndef SCHEDULER_PLACEMENT_WAIT_ESTIMATE_H_
#define SCHEDULER_PLACEMENT_WAIT_ESTIMATE_H_

#include <cstddef>
#include <span>

#include "base/time.h"
#include "scheduler/cluster/cluster.h"
#include "scheduler/cluster/scheduled_job.h"
#include "scheduler/costs/forecast.h"
#include "scheduler/job/pending_tasks.h"

namespace jobtracker {

// Of a map's hosts, only the first this many are looked at.
inline constexpr size_t kHostsConsidered = 8;

// How long a stage's maps would wait for slots on some of their hosts. Both are
// Duration::max() if none of those has a usable worker.
struct Waits {
  // Until the first of the maps there could start,
  Duration first;
  // and until the last could.
  Duration last;
};

// Goes by what runs on the hosts. `forecast` is the stage's, and each of its
// maps has `replicas` hosts to choose from.
Waits ExpectedWaits(const Cluster& cluster, const ScheduledStage& stage,
                    const Forecast& forecast,
                    std::span<const HostTasks* const> hosts, size_t replicas);

}  // namespace jobtracker

#endif  // SCHEDULER_PLACEMENT_WAIT_ESTIMATE_H_
