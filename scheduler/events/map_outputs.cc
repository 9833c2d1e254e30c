#include "scheduler/events/map_outputs.h"

#include <algorithm>

#include "absl/container/btree_set.h"
#include "scheduler/cluster/eligibility.h"
#include "scheduler/events/excuses.h"
#include "scheduler/job/job_report.h"

namespace jobtracker {
namespace {

constexpr Duration kWaitForSecondOpinion = std::chrono::seconds(15);

// Null unless it is a map whose output the job still counts on.
const Attempt* FindOutput(const JobInProgress& job, const AttemptId& map) {
  const Attempt* attempt = job.FindAttempt(map);
  const bool counts = attempt != nullptr && map.task.type == TaskType::kMap &&
                      attempt->has_output() && !job.lifecycle().outcome;
  return counts ? attempt : nullptr;
}

// Returns false if no other worker is left for the reduce to try from.
bool MoveElsewhere(Cluster& cluster, const Worker& worker,
                   const HeldAttempt& reduce, const std::string& why) {
  const Blame least = LeastBlame(cluster.workers(), *reduce.stage,
                                 reduce.id.task.index, /*except=*/&worker);
  return least != Blame::kWorker &&
         Excuse(cluster, worker, reduce,
                "it was moved, to try from another worker: " + why);
}

// Whether the worker has complained of every other worker that has some of the
// job's map output, and there are several.
bool ReachesNoOther(ScheduledJob& job, SessionId complainer) {
  absl::btree_set<SessionId> others;
  for (const TaskInProgress& map : job.job().maps().tasks()) {
    if (const Attempt* output = map.winner();
        output != nullptr && output->worker->session != complainer) {
      others.insert(output->worker->session);
    }
  }
  return others.size() > 1 && std::ranges::all_of(others, [&](SessionId other) {
           return job.complaints().Has(complainer, other);
         });
}

// A reduce gets no answer from the worker that has `output`. Returns whether
// that worker is to blame. If the reduce's own may be, the reduce may be ended.
bool IsSourceToBlame(Cluster& cluster, ScheduledJob& job, const Attempt& output,
                     const AttemptId& reduce_id, const std::string& why) {
  const Attempt* reducing = job.job().FindAttempt(reduce_id);
  if (reducing == nullptr || !reducing->is_live()) return false;
  const SessionId accused = output.worker->session;
  const Worker* source = cluster.workers().Find(accused);
  if (source == nullptr || !source->reachable() ||
      job.health().bad_workers().contains(accused)) {
    return true;
  }

  const Worker& worker = *cluster.workers().Find(reducing->worker->session);
  const HeldAttempt& reduce = *worker.FindAttempt(reduce_id);
  const FetchComplaints::Complaint& first =
      job.complaints().Add(worker.session(), accused, cluster.now());
  if (first.complainer == worker.session() &&
      (cluster.now() - first.since < kWaitForSecondOpinion ||
       MoveElsewhere(cluster, worker, reduce, why))) {
    return false;
  }
  // The fault is then more likely this worker's than all the others'.
  if (ReachesNoOther(job, worker.session()) &&
      job.job().FindTask(reduce_id.task)->failures == 0) {
    cluster.End(worker, reduce,
                {AttemptState::kFailed, "its worker reaches no other: " + why});
    return false;
  }
  job.health().NoteBadWorker(accused);
  return true;
}

// Whether the same worker has lost this map's output before.
bool WasLostThereBefore(const JobInProgress& job, const Attempt& output) {
  return job.FindTask(output.id.task)->FindAttempt([&](const Attempt& earlier) {
    return earlier.output_lost &&
           earlier.worker->session == output.worker->session;
  }) != nullptr;
}

}  // namespace

MapOutputPage ListMapOutputs(Cluster& cluster, ScheduledJob& job,
                             size_t cursor) {
  const Stage& maps = job.job().maps();
  const size_t finished = maps.finished_tasks().size();
  MapOutputPage page = {.cursor = std::min(cursor, finished)};
  for (const size_t end = std::min(page.cursor + kMapOutputsPerPage, finished);
       page.cursor < end; ++page.cursor) {
    const TaskIndex map = maps.finished_tasks()[page.cursor];
    if (maps.task(map).state == TaskState::kFailed) {
      if (job.job().lifecycle().outcome || !cluster.IsStored(job)) break;
      page.outputs.push_back({map});
    }
    const Attempt* winner = maps.task(map).winner();
    if (winner == nullptr) continue;
    const SessionId session = winner->worker->session;
    if (const Worker* worker = cluster.workers().Find(session)) {
      page.outputs.push_back({map, winner, &worker->info()});
    } else {
      cluster.LoseOutputsOn(job, session, "its worker is gone");
    }
  }
  return page;
}

void OnFetchFailure(Cluster& cluster, ScheduledJob& job,
                    const FetchFailure& failure) {
  const Attempt* output = FindOutput(job.job(), failure.map);
  if (output == nullptr) return;
  if (failure.out_of_reach_of) {
    if (!IsSourceToBlame(cluster, job, *output, *failure.out_of_reach_of,
                         failure.why)) {
      return;
    }
  } else if (WasLostThereBefore(job.job(), *output)) {
    // Once may be chance. After twice, a third run there would be no better.
    job.health().NoteBadWorker(output->worker->session);
  }
  cluster.LoseOutput(job, *output, failure.why);
}

void OnOutputsGone(Cluster& cluster, SessionId session,
                   const std::string& why) {
  for (const auto& [id, job] : cluster.jobs()) {
    if (CountTasks(job->job(), StageKind::kReduce, TaskState::kPending) > 0) {
      cluster.LoseOutputsOn(*job, session, why);
    }
  }
}

}  // namespace jobtracker
