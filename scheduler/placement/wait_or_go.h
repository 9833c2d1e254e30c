// The comparison at the heart of the `planned` policy: should a map wait for a
// slot on its data, or take a free one elsewhere?

#ifndef SCHEDULER_PLACEMENT_WAIT_OR_GO_H_
#define SCHEDULER_PLACEMENT_WAIT_OR_GO_H_

#include <cstdint>

#include "scheduler/cluster/scheduled_job.h"
#include "scheduler/costs/forecast.h"
#include "scheduler/placement/placer.h"
#include "scheduler/types.h"
#include "scheduler/workers/worker.h"

namespace jobtracker {

// Whose wait ends sooner if a map leaves its hosts.
enum class Gainer : uint8_t {
  // It is so long that it would take the next slot there anyway.
  kTheMapItself,
  // All that wait behind it move up, and the last one decides the job's end.
  kLastInLine,
};

// A fresh map, and a free worker away from its data.
struct RemoteOffer {
  TaskIndex map;
  const Worker& worker;
  Gainer gainer;
};

// Returns whether it took the offer. `forecast` is the stage's. Either way, the
// comparison is kept for `job explain`.
bool LaunchIfWaitingCostsMore(ScheduledStage& stage, const Forecast& forecast,
                              const RemoteOffer& offer, Placer& placer);

}  // namespace jobtracker

#endif  // SCHEDULER_PLACEMENT_WAIT_OR_GO_H_
