#ifndef SCHEDULER_DISPATCH_ROTATION_H_
#define SCHEDULER_DISPATCH_ROTATION_H_

#include <cstddef>

#include "scheduler/cluster/eligibility.h"
#include "scheduler/cluster/scheduled_job.h"
#include "scheduler/workers/worker_registry.h"

namespace jobtracker {

// Chooses workers for tasks that have no data to be near: reduces and steps. It
// goes round the free workers, so that such tasks spread evenly.
class Rotation {
 public:
  // The next worker that fits, has no more than `most` blame, and has the
  // fewest drawbacks. Null if there is none.
  const Worker* Choose(const ScheduledStage& stage, TaskIndex task, Blame most);

 private:
  size_t cursor_ = 0;
};

}  // namespace jobtracker

#endif  // SCHEDULER_DISPATCH_ROTATION_H_
