#include "scheduler/sim/invariants.h"

#include <algorithm>
#include <map>
#include <string>

#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "scheduler/job/job_report.h"

namespace jobtracker {

#define REQUIRE(condition, subject)                                    \
  do {                                                                 \
    if (!(condition)) {                                                \
      return absl::InternalError(                                      \
          absl::StrCat(subject, " breaks the invariant " #condition)); \
    }                                                                  \
  } while (false)

namespace {

absl::Status CheckAvailability(const WorkerRegistry& workers,
                               const Worker& worker) {
  const std::string& name = worker.info().worker_id;
  const bool takes_tasks = worker.accepting() && !worker.is_backlogged();
  const ScheduledStage* reserved_for = worker.reserved_for();
  REQUIRE(worker.unused().Covers(worker.available()), name);
  REQUIRE(workers.accepting().Contains(worker) == worker.accepting(), name);
  REQUIRE(workers.reserved().Contains(worker) == (reserved_for != nullptr),
          name);
  REQUIRE(worker.withheld() ==
              (reserved_for == nullptr ? Resources() : reserved_for->need()),
          name);
  const Resources steps = Resources::Of(
      Resource::kStepSlots, worker.available()[Resource::kStepSlots]);
  REQUIRE(worker.available() ==
              (takes_tasks ? worker.unused().MinusOrZero(worker.withheld())
                           : steps),
          name);
  for (const Resource slot : kSlotResources) {
    REQUIRE(workers.with_free(slot).Contains(worker) ==
                (worker.available()[slot] > 0),
            name);
  }
  REQUIRE(
      std::ranges::count(workers.rack(worker.rack()).free_workers, &worker) ==
          (worker.rack() != kNoRack &&
           worker.available()[Resource::kMapSlots] > 0),
      name);
  return absl::OkStatus();
}

absl::Status CheckWorker(const Cluster& cluster, const Worker& worker,
                         bool may_lie) {
  const std::string& name = worker.info().worker_id;
  Resources used;
  // What this tracker has given it, and it has not yet confirmed.
  Resources unconfirmed;
  Resources ahead;
  for (const HeldAttempt& held : worker.attempts()) {
    used += held.resources;
    if (held.is_ahead) ahead += held.resources;
    if (held.is_orphan()) continue;
    if (!held.reported && !held.is_ahead) unconfirmed += held.resources;
    const JobInProgress& job = held.stage->job();
    REQUIRE(cluster.FindJob(held.id.task.job) == &job, name);
    REQUIRE(StageKindOf(held.id.task) == held.stage->kind(), name);
    REQUIRE(job.FindAttempt(held.id) == held.attempt, name);
    REQUIRE(held.attempt->is_live(), name);
    REQUIRE(worker.QualifiesFor(held.stage->demand()) ||
                held.attempt->reason == PlacementReason::kAdopted,
            name);
    REQUIRE(held.attempt->worker->session == worker.session(), name);
  }
  REQUIRE(used == worker.used(), name);
  REQUIRE(may_lie || !ahead.has_shared(), name);
  Resources excess = (used - ahead).MinusOrZero(worker.capacity());
  // Workers do not count these, so two leaders may each have filled them.
  excess[Resource::kStepSlots] = 0;
  REQUIRE(excess.empty() || (may_lie && !excess.Overlaps(unconfirmed)), name);
  return CheckAvailability(cluster.workers(), worker);
}

absl::Status CheckTask(const TaskInProgress& task, const std::string& name) {
  int live = 0;
  int succeeded = 0;
  int grants = 0;
  std::map<int32_t, int> numbers;
  for (const Attempt& attempt : task.attempts()) {
    live += attempt.is_live() ? 1 : 0;
    succeeded += attempt.has_output() ? 1 : 0;
    grants += attempt.granted && attempt.is_live() ? 1 : 0;
    REQUIRE(++numbers[attempt.id.number] == 1, name);
  }
  REQUIRE(live == task.live_attempts, name);
  REQUIRE((live > 0) == (task.state == TaskState::kRunning), name);
  REQUIRE(succeeded == (task.state == TaskState::kSucceeded ? 1 : 0), name);
  REQUIRE(grants <= 1, name);
  return absl::OkStatus();
}

absl::Status CheckTasks(const JobInProgress& job, const Stage& stage) {
  const std::string name = ToString(job.id());
  const PendingTasks& pending = stage.pending();
  std::map<TaskState, int32_t> in_state;
  std::map<HostId, int32_t> fresh_on_host;
  std::map<HostId, double> length_on_host;
  int32_t blocked = 0;
  for (TaskIndex index = 0; index < stage.size(); ++index) {
    const TaskInProgress& task = stage.task(index);
    // A step starts over in each run, and one step can decide another's state.
    if (!IsStep(stage.kind())) RETURN_IF_ERROR(CheckTask(task, name));
    ++in_state[ReportedState(job, task.state)];
    const bool is_local_enough = task.FindAttempt([](const Attempt& attempt) {
      return attempt.locality > Locality::kNodeLocal &&
             attempt.reason != PlacementReason::kAdopted;
    }) == nullptr;
    REQUIRE(is_local_enough || !stage.is_pinned(), name);
    if (task.state == TaskState::kPending && pending.LacksHosts(index)) {
      ++blocked;
      REQUIRE(!pending.runnable_anywhere().contains(index), name);
      continue;
    }
    const bool is_found_by_host = stage.reads_splits() && task.is_fresh();
    REQUIRE(pending.runnable_anywhere().contains(index) ==
                (task.state == TaskState::kPending && !is_found_by_host),
            name);
    if (!is_found_by_host) continue;
    for (const LocationIndex location : task.split.locations) {
      ++fresh_on_host[pending.At(location).host()];
      length_on_host[pending.At(location).host()] += task.length();
      REQUIRE(pending.IsListed(index, pending.At(location)), name);
    }
  }
  for (const auto& [state, count] : in_state) {
    REQUIRE(CountTasks(job, stage.kind(), state) == count, name);
  }
  REQUIRE(blocked == pending.blocked(), name);
  if (!stage.reads_splits()) return absl::OkStatus();
  REQUIRE(pending.hosts().size() == fresh_on_host.size(), name);
  for (LocationIndex at = 0; at < job.location_names().size(); ++at) {
    const HostTasks& tasks = pending.At(at);
    REQUIRE(tasks.count() == fresh_on_host[tasks.host()], name);
    REQUIRE(tasks.length() == length_on_host[tasks.host()], name);
    REQUIRE((tasks.count() > 0) == pending.hosts().Contains(tasks), name);
  }
  return absl::OkStatus();
}

absl::Status CheckRunningLimit(const ScheduledStage& stage) {
  const int32_t limit = stage.stage().definition().max_running;
  if (limit == 0) return absl::OkStatus();
  const std::string name = ToString(stage.job().id());
  const int64_t live = std::ranges::count_if(
      stage.job().attempts().live(), [&stage](const Attempt* attempt) {
        return StageKindOf(attempt->id.task) == stage.kind();
      });
  REQUIRE(live + stage.share().pending_tasks() <= limit, name);
  REQUIRE(live + stage.stage().headroom() == limit, name);
  REQUIRE(live < limit || !stage.may_speculate(), name);
  return absl::OkStatus();
}

absl::Status CheckJob(const Cluster& cluster, const ScheduledJob& scheduled) {
  const JobInProgress& job = scheduled.job();
  const std::string name = ToString(job.id());
  std::map<const ScheduledStage*, Resources> running;
  for (const Attempt* attempt : job.attempts().live()) {
    REQUIRE(job.Needs(attempt->id.task) || job.HoldsLease(*attempt), name);
    const Worker* worker = cluster.workers().Find(attempt->worker->session);
    REQUIRE(worker != nullptr, name);
    const HeldAttempt* held = worker->FindAttempt(attempt->id);
    REQUIRE(held != nullptr && held->attempt == attempt, name);
    running[held->stage] += held->resources;
  }
  for (const ScheduledStage& stage : scheduled.stages()) {
    RETURN_IF_ERROR(CheckTasks(job, stage.stage()));
    RETURN_IF_ERROR(CheckRunningLimit(stage));
    REQUIRE(running[&stage] == stage.share().running(), name);
    REQUIRE(cluster.early_stages().contains(stage.id()) ==
                (running[&stage][stage.slot()] > 0 &&
                 job.AwaitsInput(stage.stage())),
            name);
    REQUIRE(stage.share().need() == stage.need(), name);
    if (!stage.is_choosy()) continue;
    for (const Worker& worker : cluster.workers().all()) {
      REQUIRE(stage.free_workers().Contains(worker) ==
                  worker.HasRoomFor(stage.demand()),
              name);
    }
  }
  REQUIRE(!job.has_unsaved_changes() ||
              scheduled.last_saved_in() == cluster.changes().open_batch(),
          name);
  return absl::OkStatus();
}

absl::Status CheckQueue(const Cluster& cluster, const Queue& queue) {
  int jobs = 0;
  QueueUsage usage;
  size_t ready = 0;
  for (const auto& [id, job] : cluster.jobs()) {
    if (job->job().settings().queue != queue.name()) continue;
    ++jobs;
    for (const ScheduledStage& stage : job->stages()) {
      const FairShare& share = stage.share();
      usage.running += share.running();
      usage.reserved += stage.need() * share.reserved_tasks();
      usage.pending += share.pending();
      ready += share.is_ready() ? 1 : 0;
    }
  }
  REQUIRE(jobs == queue.jobs(), queue.name());
  REQUIRE(usage.running == queue.usage().running, queue.name());
  REQUIRE(usage.reserved == queue.usage().reserved, queue.name());
  REQUIRE(usage.pending == queue.usage().pending, queue.name());
  REQUIRE(usage.pending.Covers(queue.usage().waiting_for_data), queue.name());
  REQUIRE(ready == queue.CountReadyStages(), queue.name());
  return absl::OkStatus();
}

// A job that has left the scheduler must be in no index.
absl::Status CheckIndexSizes(const Cluster& cluster) {
  size_t asleep = 0;
  size_t watching = 0;
  size_t speculating = 0;
  size_t missing_hosts = 0;
  int64_t reserved = 0;
  Resources held_early;
  for (const auto& [id, job] : cluster.jobs()) {
    missing_hosts += job->misses_hosts_since() ? 1 : 0;
    for (const ScheduledStage& stage : job->stages()) {
      asleep += stage.is_asleep() ? 1 : 0;
      watching += stage.locality_wait().is_watching() ? 1 : 0;
      speculating += stage.may_speculate() ? 1 : 0;
      if (cluster.early_stages().contains(stage.id()))
        held_early += stage.stage().definition().demand.need;
      reserved += stage.share().reserved_tasks();
    }
  }
  REQUIRE(missing_hosts == cluster.jobs_missing_hosts().size(), "the cluster");
  REQUIRE(cluster.workers().rooms().empty() || !cluster.jobs().empty(),
          "the cluster");
  REQUIRE(held_early == cluster.held_early(), "the cluster");
  REQUIRE(asleep == cluster.sleepers().timers().size(), "the cluster");
  REQUIRE(watching == cluster.sleepers().watchers().size(), "the cluster");
  REQUIRE(speculating == cluster.speculation_timers().size(), "the cluster");
  REQUIRE(reserved == std::ssize(cluster.workers().reserved()), "the cluster");
  return absl::OkStatus();
}

absl::Status CheckCluster(const Cluster& cluster, bool workers_may_lie) {
  for (const Worker& worker : cluster.workers().all()) {
    RETURN_IF_ERROR(CheckWorker(cluster, worker, workers_may_lie));
  }
  for (const auto& [id, job] : cluster.jobs()) {
    RETURN_IF_ERROR(CheckJob(cluster, *job));
  }
  for (const Queue& queue : cluster.queues().all()) {
    RETURN_IF_ERROR(CheckQueue(cluster, queue));
  }
  return CheckIndexSizes(cluster);
}

}  // namespace

absl::Status CheckInvariants(const Cluster& cluster) {
  return CheckCluster(cluster, false);
}

absl::Status CheckInvariantsDespiteLies(const Cluster& cluster) {
  return CheckCluster(cluster, true);
}

}  // namespace jobtracker
