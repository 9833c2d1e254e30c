#include "scheduler/dispatch/rotation.h"

namespace jobtracker {
namespace {

// What speaks against giving a task to a worker, the weightiest first.
struct Drawbacks {
  auto operator<=>(const Drawbacks&) const = default;

  Blame blame = Blame::kNone;
  // The rest are only for steps.
  bool has_problem = false;
  bool cannot_fence = false;
  // A commit on another worker than the set-up's shows that the output is not
  // on that one's own disk.
  bool ran_setup = false;
};

Drawbacks DrawbacksOf(const Worker& worker, const ScheduledStage& stage,
                      TaskIndex task) {
  const StageKind kind = stage.kind();
  const Blame blame = BlameOf(worker, stage, task);
  if (!IsStep(kind) || kind == StageKind::kPlan) return {blame};
  const Attempt* setup =
      stage.job().FindStage(StageKind::kSetup)->task(0).winner();
  return {.blame = blame,
          .has_problem = !worker.accepting(),
          .cannot_fence = !worker.info().fences_steps,
          .ran_setup = kind == StageKind::kCommit && setup != nullptr &&
                       setup->worker->worker_id == worker.info().worker_id};
}

}  // namespace

const Worker* Rotation::Choose(const ScheduledStage& stage, TaskIndex task,
                               Blame most) {
  const WorkerSet& free = stage.free_workers();
  const Worker* best = nullptr;
  Drawbacks of_best;
  const size_t first = cursor_;
  const size_t end = first + free.size();
  cursor_ = end;
  for (size_t at = first; at < end; ++at) {
    const Worker& worker = free.At(at);
    if (!Fits(worker, stage)) continue;
    const Drawbacks drawbacks = DrawbacksOf(worker, stage, task);
    if (drawbacks.blame > most) continue;
    if (best != nullptr && drawbacks >= of_best) continue;
    best = &worker;
    of_best = drawbacks;
    cursor_ = at + 1;
    if (drawbacks == Drawbacks{most}) break;
  }
  return best;
}

}  // namespace jobtracker
