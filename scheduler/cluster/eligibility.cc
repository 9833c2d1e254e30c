#include "scheduler/cluster/eligibility.h"

#include <algorithm>

namespace jobtracker {

bool IsPinnedElsewhere(const Worker& worker, const ScheduledStage& stage,
                       TaskIndex task) {
  const auto locations = stage.task(task).split.locations;
  return stage.is_pinned() && !locations.empty() &&
         std::ranges::none_of(locations, [&](LocationIndex location) {
           return stage.pending().At(location).host() == worker.host();
         });
}

bool HasTaskFor(const Worker& worker, const ScheduledStage& stage) {
  constexpr int kRetriesChecked = 16;
  const PendingTasks& pending = stage.pending();
  if (!stage.is_pinned() || pending.On(worker.host()) != nullptr ||
      pending.NextUnlocated()) {
    return true;
  }
  int checked = 0;
  for (const TaskIndex task : pending.runnable_anywhere()) {
    if (++checked > kRetriesChecked) break;
    if (!IsPinnedElsewhere(worker, stage, task)) return true;
  }
  return false;
}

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
    if (worker == except || !IsEligible(*worker, stage) ||
        IsPinnedElsewhere(*worker, stage, task)) {
      continue;
    }
    least = std::min(least, BlameOf(*worker, stage, task));
    if (least == Blame::kNone) break;
  }
  return least;
}

}  // namespace jobtracker
