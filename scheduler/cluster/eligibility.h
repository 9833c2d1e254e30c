// The one place that decides whether a task may run on a worker. Fits includes
// IsEligible, which includes IsCapable.

#ifndef SCHEDULER_CLUSTER_ELIGIBILITY_H_
#define SCHEDULER_CLUSTER_ELIGIBILITY_H_

#include <cstdint>

#include "absl/functional/function_ref.h"
#include "scheduler/cluster/scheduled_job.h"
#include "scheduler/workers/worker.h"
#include "scheduler/workers/worker_registry.h"

namespace jobtracker {

// Whether the worker could run one of the stage's tasks if it were empty. That
// is the same for all stages with the same demand.
inline bool IsCapable(const Worker& worker, const ScheduledStage& stage) {
  return worker.capacity().Covers(stage.need()) &&
         (!stage.is_choosy() || worker.QualifiesFor(stage.demand()));
}

// The same, with the memory that its tasks had before it grew.
inline bool WasCapableAtFirst(const Worker& worker,
                              const ScheduledStage& stage) {
  const Demand& first = stage.stage().definition().demand;
  return worker.capacity().Covers(first.need) && worker.QualifiesFor(first);
}

// Whether the worker may be given one of the stage's tasks once it has room.
inline bool IsEligible(const Worker& worker, const ScheduledStage& stage) {
  if (!IsCapable(worker, stage)) return false;
  switch (stage.kind()) {
    case StageKind::kMap:
      return worker.accepting() && !stage.owner().health().Avoids(worker);
    case StageKind::kPlan:
    case StageKind::kReduce:
      return worker.accepting();
    case StageKind::kSetup:
      if (!worker.accepting()) return false;
      [[fallthrough]];
    case StageKind::kCommit:
    case StageKind::kAbort:
      break;
  }
  return worker.info().fences_steps || !stage.job().grants().HasStepToFence();
}

// Whether one of the stage's tasks may start on the worker now.
inline bool Fits(const Worker& worker, const ScheduledStage& stage) {
  return worker.available().Covers(stage.need()) && IsEligible(worker, stage);
}

bool IsPinnedElsewhere(const Worker& worker, const ScheduledStage& stage,
                       TaskIndex task);

// Whether the stage has a pending task that is not pinned to other hosts than
// the worker's. Room on any other worker is of no use to it.
bool HasTaskFor(const Worker& worker, const ScheduledStage& stage);

// What speaks against running one task on a worker, in this run of its job. The
// least comes first.
enum class Blame : uint8_t {
  kNone,
  // The task failed on another worker of the same host.
  kHost,
  // It failed on this worker, through the fault of either, or the worker does
  // not find the job's output.
  kWorker,
};

Blame BlameOf(const Worker& worker, const ScheduledStage& stage,
              TaskIndex task);

// The least blame among the accepting workers that may run the task, leaving
// out `except`. A retry waits for a worker with no more than that.
Blame LeastBlame(const WorkerRegistry& workers, const ScheduledStage& stage,
                 TaskIndex task, const Worker* except = nullptr);

}  // namespace jobtracker

#endif  // SCHEDULER_CLUSTER_ELIGIBILITY_H_
