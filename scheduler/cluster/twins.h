// Two live workers with one ID, as when a work directory was copied.

#ifndef SCHEDULER_CLUSTER_TWINS_H_
#define SCHEDULER_CLUSTER_TWINS_H_

#include "absl/status/status.h"
#include "scheduler/cluster/cluster.h"

namespace jobtracker {

// Whether a worker that has been trying to register for `trying_for` may take
// its ID over. kAlreadyExists if the ID's holder is another live worker, and
// kUnavailable while the holder is being asked for a sign of life.
absl::Status CheckIsNoTwin(Cluster& cluster, const WorkerInfo& newcomer,
                           Duration trying_for);

}  // namespace jobtracker

#endif  // SCHEDULER_CLUSTER_TWINS_H_
