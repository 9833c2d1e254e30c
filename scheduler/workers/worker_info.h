#ifndef SCHEDULER_WORKERS_WORKER_INFO_H_
#define SCHEDULER_WORKERS_WORKER_INFO_H_

#include "absl/status/status.h"
#include "scheduler/types.h"

namespace jobtracker {

// Whether a worker's description of itself is well formed and within the
// limits.
absl::Status CheckWorkerInfo(const WorkerInfo& info);

}  // namespace jobtracker

#endif  // SCHEDULER_WORKERS_WORKER_INFO_H_
