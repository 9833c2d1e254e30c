#include "scheduler/explain.h"

#include <algorithm>

#include "absl/container/btree_set.h"
#include "scheduler/cluster/eligibility.h"
#include "scheduler/events/missing_hosts.h"
#include "scheduler/job/job_report.h"

namespace jobtracker {
namespace {

// What the accepting workers that have a job's runner could do for one stage.
struct Prospects {
  bool has_runner = false;
  bool is_capable = false;
  // The most of each resource that any of them has.
  Resources most;
  bool has_room = false;
  bool fits = false;
};

Prospects ProspectsOf(const Cluster& cluster, const ScheduledStage& stage) {
  Prospects prospects;
  for (const Worker* worker : cluster.workers().accepting()) {
    if (!worker->HasRunner(stage.job().settings().runner)) continue;
    prospects.has_runner = true;
    prospects.is_capable |= IsCapable(*worker, stage);
    prospects.most = Max(prospects.most, worker->capacity());
    prospects.has_room |= worker->available().Covers(stage.need());
    prospects.fits |= Fits(*worker, stage);
  }
  return prospects;
}

// For pending maps that some worker could run.
Explanation WhyMapsWait(const ScheduledStage& maps,
                        const Prospects& prospects) {
  if (maps.share().reserved_tasks() > 0) return {WaitReason::kReserved};
  if (!maps.queue().HasRoomFor(maps.need())) {
    return {WaitReason::kQueueLimit, maps.queue().limit()};
  }
  if (!prospects.has_room) return {WaitReason::kClusterBusy};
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
  if (scheduled.is_recovering()) return {WaitReason::kRecovering};
  if (cluster.workers().accepting().empty()) return {WaitReason::kNoWorkers};

  const ScheduledStage& maps = scheduled.stage(kMap);
  const Prospects prospects = ProspectsOf(cluster, maps);
  if (!prospects.has_runner) return {WaitReason::kNoRunner};
  if (reduces_wait &&
      !ProspectsOf(cluster, scheduled.stage(kReduce)).is_capable) {
    return {WaitReason::kNoReduceSlots};
  }
  const Resources& limit = maps.queue().limit();
  if (maps_wait && !(prospects.is_capable && limit.Covers(maps.need()))) {
    return {WaitReason::kTooFewSlots, Min(prospects.most, limit)};
  }
  if (job.lifecycle().state == JobState::kPrep || !some_wait) {
    return {WaitReason::kOutput};
  }
  if (maps_wait) return WhyMapsWait(maps, prospects);
  return {maps_run ? WaitReason::kNone : WaitReason::kClusterBusy};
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
