#include "scheduler/explain.h"

#include <algorithm>

#include "absl/container/btree_set.h"
#include "scheduler/cluster/eligibility.h"
#include "scheduler/events/missing_hosts.h"
#include "scheduler/job/job_report.h"

namespace jobtracker {
namespace {

// What the accepting workers could do for one stage. Each field counts only the
// workers for which the ones before it hold.
struct Prospects {
  bool has_runner = false;
  bool has_enforcement = false;
  bool has_labels = false;
  int64_t most_slots = 0;
  // It has enough slots, and the most of what else a task needs.
  const Worker* largest = nullptr;
  bool is_capable = false;
  bool has_free_slots = false;
  bool has_room = false;
  bool fits = false;
};

Prospects ProspectsOf(const Cluster& cluster, const ScheduledStage& stage) {
  const Demand& demand = stage.demand();
  const int64_t slots = stage.stage().slots_per_task();
  const auto size_of = [shared = demand.need.Shared()](const Worker& worker) {
    return std::pair(worker.capacity().TimesCovering(shared),
                     worker.capacity()[Resource::kMemory]);
  };
  Prospects prospects;
  for (const Worker* worker : cluster.workers().accepting()) {
    if (!worker->HasRunner(demand.runner)) continue;
    prospects.has_runner = true;
    if (!worker->capabilities().Includes(demand.capabilities)) continue;
    prospects.has_enforcement |=
        !demand.needs_enforcement ||
        worker->info().enforcement != Enforcement::kNone;
    if (!worker->QualifiesFor(demand)) continue;
    prospects.has_labels = true;
    const int64_t its_slots = worker->capacity()[stage.slot()];
    prospects.most_slots = std::max(prospects.most_slots, its_slots);
    if (its_slots < slots) continue;
    if (prospects.largest == nullptr ||
        size_of(*worker) > size_of(*prospects.largest)) {
      prospects.largest = worker;
    }
    if (!IsCapable(*worker, stage)) continue;
    prospects.is_capable = true;
    prospects.has_free_slots |= worker->available()[stage.slot()] >= slots;
    prospects.has_room |= worker->available().Covers(demand.need);
    prospects.fits |= Fits(*worker, stage);
  }
  return prospects;
}

// Nothing if one of the stage's tasks could start once others have ended.
std::optional<Explanation> WhyNoneCouldRun(const ScheduledStage& stage,
                                           const Prospects& prospects) {
  if (prospects.largest == nullptr && stage.kind() == StageKind::kReduce) {
    return Explanation{WaitReason::kNoReduceSlots, 0, stage.kind()};
  }
  if (prospects.largest == nullptr ||
      !stage.queue().CouldEverHold(stage.need())) {
    return Explanation{WaitReason::kTooFewSlots,
                       std::min(prospects.most_slots, stage.queue().limit())};
  }
  if (prospects.is_capable) return std::nullopt;
  return Explanation{WaitReason::kTooFewResources,
                     prospects.largest->info().map_slots, stage.kind(),
                     prospects.largest};
}

// Says so if only workers that take no tasks now have what the stage requires.
std::optional<Explanation> FindWorkerOutOfService(const Cluster& cluster,
                                                  const ScheduledStage& stage) {
  if (!stage.demand().needs_enforcement ||
      stage.stage().Count(TaskState::kPending) == 0) {
    return std::nullopt;
  }
  std::optional<Explanation> found;
  for (const Worker& worker : cluster.workers().all()) {
    if (!IsCapable(worker, stage)) continue;
    if (worker.accepting()) return std::nullopt;
    found = {WaitReason::kWorkerNotAccepting, worker.info().map_slots,
             stage.kind(), &worker};
  }
  return found;
}

// Says so if workers that take tasks have the stage's runner, and each of them
// lacks a capability that it needs.
std::optional<Explanation> FindMissingCapabilities(
    const Cluster& cluster, const ScheduledStage& stage) {
  const Demand& demand = stage.demand();
  std::optional<Capabilities> fewest;
  for (const Worker* worker : cluster.workers().accepting()) {
    if (!worker->HasRunner(demand.runner)) continue;
    const Capabilities missing =
        demand.capabilities.Minus(worker->capabilities());
    if (missing.empty()) return std::nullopt;
    if (!fewest || missing.size() < fewest->size()) fewest = missing;
  }
  if (!fewest) return std::nullopt;
  return Explanation{.reason = WaitReason::kNoCapabilities,
                     .missing_capabilities = *fewest};
}

// For a stage whose tasks some worker could run, and none has room for.
Explanation WhyThereIsNoRoom(const ScheduledStage& stage,
                             const Prospects& prospects) {
  if (stage.share().reserved_tasks() > 0) {
    return {WaitReason::kReserved, 0, stage.kind()};
  }
  const bool lacks_resources = prospects.has_free_slots && !prospects.has_room;
  return {
      lacks_resources ? WaitReason::kResourcesBusy : WaitReason::kClusterBusy,
      0, stage.kind()};
}

std::optional<Explanation> FindRunningLimit(const ScheduledStage& stage) {
  if (stage.stage().headroom() > 0) return std::nullopt;
  return Explanation{WaitReason::kRunningLimit,
                     stage.stage().definition().max_running, stage.kind()};
}

// For pending maps that some worker could run.
Explanation WhyMapsWait(const ScheduledStage& maps,
                        const Prospects& prospects) {
  if (const auto why = FindRunningLimit(maps)) return *why;
  if (maps.share().reserved_tasks() > 0) return {WaitReason::kReserved};
  if (!maps.queue().HasRoomFor(maps.need())) {
    return {WaitReason::kQueueLimit, maps.queue().limit()};
  }
  if (!prospects.has_room) return WhyThereIsNoRoom(maps, prospects);
  if (maps.is_pinned()) return {WaitReason::kPinned};
  const bool only_retries = std::ssize(maps.pending().runnable_anywhere()) ==
                            maps.stage().Count(TaskState::kPending);
  return {prospects.fits && !only_retries ? WaitReason::kLocality
                                          : WaitReason::kFailedHosts};
}

Explanation WhyItWaits(const Cluster& cluster, const ScheduledJob& scheduled) {
  using enum StageKind;
  const JobInProgress& job = scheduled.job();
  const auto has = [&job](StageKind kind, TaskState state) {
    return CountTasks(job, kind, state) > 0;
  };
  const bool maps_wait = has(kMap, TaskState::kPending);
  const bool maps_run = has(kMap, TaskState::kRunning);
  const bool reduces_wait = has(kReduce, TaskState::kPending);
  const bool some_wait = maps_wait || reduces_wait;
  const bool some_run = maps_run || has(kReduce, TaskState::kRunning);
  if (scheduled.misses_hosts_since()) return {WaitReason::kMissingHosts};
  if (job.ended() || (some_run && !some_wait)) return {};
  if (!job.lifecycle().waits_for.empty()) return {WaitReason::kPredecessors};
  if (scheduled.is_recovering()) return {WaitReason::kRecovering};
  if (cluster.workers().accepting().empty()) return {WaitReason::kNoWorkers};

  for (const ScheduledStage& stage : scheduled.stages()) {
    if (IsStep(stage.kind())) continue;
    if (const auto why = FindWorkerOutOfService(cluster, stage)) return *why;
  }
  const ScheduledStage& maps = scheduled.stage(kMap);
  if (const auto why = FindMissingCapabilities(
          cluster, job.AwaitsPlan() ? scheduled.stage(kPlan) : maps)) {
    return *why;
  }
  const Prospects prospects = ProspectsOf(cluster, maps);
  if (!prospects.has_runner) return {WaitReason::kNoRunner};
  if (!prospects.has_enforcement) return {WaitReason::kNoEnforcement};
  if (!prospects.has_labels) return {WaitReason::kNoLabels};
  if (maps_wait) {
    if (const auto why = WhyNoneCouldRun(maps, prospects)) return *why;
  }
  if (reduces_wait) {
    const ScheduledStage& reduces = scheduled.stage(kReduce);
    const Prospects theirs = ProspectsOf(cluster, reduces);
    if (const auto why = WhyNoneCouldRun(reduces, theirs)) return *why;
    if (const auto why = FindRunningLimit(reduces); why && !maps_wait) {
      return *why;
    }
    if (!maps_wait && !maps_run && job.lifecycle().state != JobState::kPrep) {
      return WhyThereIsNoRoom(reduces, theirs);
    }
  }
  if (job.AwaitsPlan()) return {WaitReason::kPlanning};
  if (job.lifecycle().state == JobState::kPrep || !some_wait) {
    return {WaitReason::kOutput};
  }
  return maps_wait ? WhyMapsWait(maps, prospects) : Explanation();
}

std::vector<std::string> AvoidedHosts(const Cluster& cluster,
                                      const HostHealth& health) {
  std::vector<std::string> names;
  for (const HostId host : health.bad_hosts()) {
    if (health.Avoids(host)) names.push_back(cluster.topology().name(host));
  }
  // A host also counts if the job avoids each of its workers.
  absl::btree_set<HostId> seen;
  for (const SessionId session : health.bad_workers()) {
    const Worker* bad = cluster.workers().Find(session);
    if (bad == nullptr || health.Avoids(bad->host())) continue;
    const bool avoids_all = std::ranges::all_of(
        cluster.workers().host(bad->host()).workers,
        [&health](const Worker* worker) { return health.Avoids(*worker); });
    if (avoids_all && seen.insert(bad->host()).second) {
      names.push_back(cluster.topology().name(bad->host()));
    }
  }
  return names;
}

}  // namespace

Explanation Explain(const Cluster& cluster, const JobId& id) {
  const ScheduledJob& job = *cluster.jobs().at(id);
  Explanation explanation = WhyItWaits(cluster, job);
  explanation.avoided_hosts = AvoidedHosts(cluster, job.health());
  const ScheduledStage& maps = job.stage(StageKind::kMap);
  explanation.costs = cluster.costs().Describe(maps.costs());
  if (explanation.reason == WaitReason::kLocality) {
    explanation.comparison = maps.locality_wait().comparison();
  }
  if (const std::optional<Time> since = job.misses_hosts_since()) {
    explanation.missing_hosts = MissingHostsOf(cluster, job);
    explanation.fails_in =
        *since + cluster.config().missing_host_timeout - cluster.now();
  }
  return explanation;
}

}  // namespace jobtracker
