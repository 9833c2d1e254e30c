#include "scheduler/cluster/eligibility.h"

#include <algorithm>

namespace jobtracker {

Blame BlameOf(const Worker& worker, const ScheduledStage& stage,
              TaskIndex task) {
  const WorkerInfo& info = worker.info();
  if (stage.owner().health().workers_without_output().contains(
          info.worker_id)) {
    return Blame::kWorker;
  }
  Blame blame = Blame::kNone;
  for (const Attempt& attempt : stage.task(task).attempts()) {
    if (attempt.run != stage.job().lifecycle().run) continue;
    const bool failed = attempt.state == AttemptState::kFailed;
    if ((failed || attempt.excused) &&
        attempt.worker->worker_id == info.worker_id) {
      return Blame::kWorker;
    }
    if (failed && attempt.worker->host == info.host) blame = Blame::kHost;
  }
  return blame;
}

Blame LeastBlame(const WorkerRegistry& workers, const ScheduledStage& stage,
                 TaskIndex task, const Worker* except) {
  if (stage.task(task).last_attempt == nullptr &&
      stage.owner().health().workers_without_output().empty()) {
    return Blame::kNone;
  }
  Blame least = Blame::kWorker;
  for (const Worker* worker : workers.accepting()) {
    if (worker == except || !IsEligible(*worker, stage)) continue;
    least = std::min(least, BlameOf(*worker, stage, task));
    if (least == Blame::kNone) break;
  }
  return least;
}

}  // namespace jobtracker
