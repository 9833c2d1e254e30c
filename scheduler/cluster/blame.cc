#include "scheduler/cluster/blame.h"

#include <algorithm>

namespace jobtracker {

Blame BlameOf(const Worker& worker, const JobInProgress& job,
              const TaskId& task) {
  if (job.scheduling().workers_without_output.contains(worker.info->worker_id))
    return Blame::kWorker;
  Blame blame = Blame::kNone;
  for (const Attempt* attempt = job.FindTask(task)->last_attempt;
       attempt != nullptr; attempt = attempt->previous) {
    if (attempt->run != job.progress().run) continue;
    const bool failed = attempt->state == AttemptState::kFailed;
    if ((failed || attempt->excused) &&
        attempt->worker->worker_id == worker.info->worker_id)
      return Blame::kWorker;
    if (failed && attempt->worker->host == worker.info->host)
      blame = Blame::kHost;
  }
  return blame;
}

Blame LeastBlame(const Cluster& cluster, const JobInProgress& job,
                 const TaskId& task,
                 absl::FunctionRef<bool(const Worker&)> could_run) {
  if (job.FindTask(task)->last_attempt == nullptr &&
      job.scheduling().workers_without_output.empty())
    return Blame::kNone;
  Blame least = Blame::kWorker;
  for (const Worker* worker : cluster.workers.accepting()) {
    if (could_run(*worker))
      least = std::min(least, BlameOf(*worker, job, task));
    if (least == Blame::kNone) break;
  }
  return least;
}

bool Excuse(Cluster& cluster, Worker& worker, HeldAttempt& held,
            const std::string& why) {
  int excuses = 0;
  for (const Attempt* attempt = held.job->FindTask(held.id.task)->last_attempt;
       attempt != nullptr; attempt = attempt->previous) {
    if (attempt->excused && attempt->run == held.attempt->run) ++excuses;
  }
  if (excuses >= kMaxExcuses) return false;
  held.attempt->excused = true;
  cluster.End(worker, held, AttemptState::kKilled, why);
  return true;
}

}  // namespace jobtracker
