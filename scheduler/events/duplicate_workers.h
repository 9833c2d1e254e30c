#ifndef SCHEDULER_EVENTS_DUPLICATE_WORKERS_H_
#define SCHEDULER_EVENTS_DUPLICATE_WORKERS_H_

#include "absl/status/status.h"
#include "base/time.h"
#include "scheduler/cluster/cluster.h"
#include "scheduler/types.h"

namespace jobtracker {

// Two live workers can have one ID, as when a work directory was copied.
//
// Says whether a worker that has been trying to register for `trying_for` may
// take its ID over. kAlreadyExists if the ID's holder is another live worker,
// and kUnavailable while the holder is being pinged to find that out.
absl::Status CheckIsNoDuplicate(Cluster& cluster, const WorkerInfo& newcomer,
                                Duration trying_for);

}  // namespace jobtracker

#endif  // SCHEDULER_EVENTS_DUPLICATE_WORKERS_H_
