// What a worker's heartbeat says, and what follows from it.

#ifndef SCHEDULER_EVENTS_HEARTBEAT_H_
#define SCHEDULER_EVENTS_HEARTBEAT_H_

#include <cstdint>
#include <vector>

#include "scheduler/cluster/cluster.h"
#include "scheduler/events/attempt_report.h"
#include "scheduler/types.h"
#include "scheduler/workers/worker.h"

namespace jobtracker {

struct Heartbeat {
  SessionId session = 0;
  int64_t sequence = 0;
  WorkerHealth health;
  // One for each attempt that the worker holds.
  std::vector<AttemptReport> reports;
};

// Brings the scheduler's view of the worker in line with its heartbeat.
void Reconcile(Cluster& cluster, const Worker& worker, Heartbeat heartbeat);

}  // namespace jobtracker

#endif  // SCHEDULER_EVENTS_HEARTBEAT_H_
