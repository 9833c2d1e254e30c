#ifndef SCHEDULER_EVENTS_EXCUSES_H_
#define SCHEDULER_EVENTS_EXCUSES_H_

#include <string>

#include "scheduler/cluster/cluster.h"
#include "scheduler/workers/worker.h"

namespace jobtracker {

// A task is excused only so often, so that its job ends even if the workers are
// wrong about whose fault it is.
inline constexpr int kMaxExcuses = 20;

// Ends a live attempt over a fault of its worker's. That counts as no failure
// of the task or the host. Returns false, and does nothing, if the task has
// been excused too often.
inline bool Excuse(Cluster& cluster, const Worker& worker,
                   const HeldAttempt& held, const std::string& why) {
  int excuses = 0;
  for (const Attempt& attempt :
       held.stage->job().FindTask(held.id.task)->attempts()) {
    if (attempt.excused && attempt.run == held.attempt->run) ++excuses;
  }
  if (excuses >= kMaxExcuses) return false;
  cluster.End(
      worker, held,
      {.state = AttemptState::kKilled, .message = why, .excused = true});
  return true;
}

}  // namespace jobtracker

#endif  // SCHEDULER_EVENTS_EXCUSES_H_
