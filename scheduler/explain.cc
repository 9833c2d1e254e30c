#include "scheduler/explain.h"

#include <algorithm>

#include "scheduler/placement/round.h"

namespace jobtracker {
namespace {

Explanation WhyItWaits(const Cluster& cluster, const JobInProgress& job) {
  const JobScheduling& notes = job.scheduling();
  const bool maps_wait = job.CountMaps(TaskState::kPending) > 0;
  const bool maps_run = job.CountMaps(TaskState::kRunning) > 0;
  const bool reduces_wait =
      job.Count(TaskType::kReduce, TaskState::kPending) > 0;
  const bool reduces_run =
      job.Count(TaskType::kReduce, TaskState::kRunning) > 0;
  if (job.ended() || ((maps_run || reduces_run) && !maps_wait && !reduces_wait))
    return {};
  if (notes.recovering) return {WaitReason::kRecovering};
  if (cluster.workers.accepting().empty()) return {WaitReason::kNoWorkers};

  int most_slots = -1;
  bool has_room = false;
  bool fits = false;
  bool has_reduce_slots = false;
  for (const Worker* worker : cluster.workers.accepting()) {
    if (!worker->Runs(job)) continue;
    most_slots = std::max(most_slots, worker->info->map_slots);
    has_room |= worker->offered_slots >= job.settings().slots_per_map;
    fits |= Round::Fits(job, *worker);
    has_reduce_slots |= worker->info->reduce_slots > 0;
  }
  if (most_slots < 0) return {WaitReason::kNoRunner};
  if (reduces_wait && !has_reduce_slots) return {WaitReason::kNoReduceSlots};

  const int slots = job.settings().slots_per_map;
  const int limit = notes.queue->settings.max_slots;
  if (limit > 0) most_slots = std::min(most_slots, limit);
  if (maps_wait && most_slots < slots) {
    return {WaitReason::kTooFewSlots, most_slots};
  }
  if (job.progress().state == JobState::kPrep ||
      (!maps_wait && !reduces_wait)) {
    return {WaitReason::kOutput};
  }
  if (!maps_wait)
    return {maps_run ? WaitReason::kNone : WaitReason::kClusterBusy};
  if (notes.reserved_slots > 0) return {WaitReason::kReserved};
  if (!notes.queue->HasRoomFor(slots)) return {WaitReason::kQueueLimit, limit};
  if (!has_room) return {WaitReason::kClusterBusy};
  const bool only_retries =
      std::ssize(job.pending().retries()) == job.CountMaps(TaskState::kPending);
  return {fits && !only_retries ? WaitReason::kLocality
                                : WaitReason::kFailedHosts};
}

}  // namespace

Explanation Explain(const Cluster& cluster, const JobInProgress& job) {
  Explanation explanation = WhyItWaits(cluster, job);
  for (const HostId host : job.scheduling().bad_hosts) {
    if (Round::Avoids(job, host)) {
      explanation.avoided_hosts.push_back(cluster.topology.name(host));
    }
  }
  // A host also counts if the job avoids each of its workers.
  absl::btree_set<HostId> hosts;
  for (const SessionId session : job.scheduling().bad_workers) {
    const Worker* bad = cluster.workers.Find(session);
    if (bad == nullptr || Round::Avoids(job, bad->host)) continue;
    const bool avoids_all = std::ranges::all_of(
        cluster.workers.host(bad->host).workers,
        [&job](const Worker* worker) { return Round::Avoids(job, *worker); });
    if (avoids_all && hosts.insert(bad->host).second)
      explanation.avoided_hosts.push_back(cluster.topology.name(bad->host));
  }
  return explanation;
}

}  // namespace jobtracker
