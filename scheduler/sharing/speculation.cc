#include "scheduler/sharing/speculation.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "absl/container/flat_hash_set.h"

namespace jobtracker {
namespace {

// A straggler has run this many times as long as expected,
constexpr double kSlowFactor = 1.5;
// and so long that a second attempt could save something worth having.
constexpr Duration kShortestStraggler = std::chrono::seconds(5);
// The first maps to finish are the quickest, and say little about the rest.
constexpr double kFinishedShareNeeded = 0.25;
constexpr int kJobsPerRound = 256;

int64_t Cap(const Cluster& cluster, int64_t total) {
  return static_cast<int64_t>(
      std::ceil(cluster.config.speculation_cap * static_cast<double>(total)));
}

// How many times longer than expected the attempt has run, or 0 if it is no
// straggler.
double Lateness(const Cluster& cluster, const JobInProgress& job,
                const Attempt& attempt) {
  if (attempt.id.task.type != TaskType::kMap ||
      attempt.state != AttemptState::kRunning) {
    return 0;
  }
  const Duration elapsed = cluster.now - attempt.start;
  const Duration fresh = job.scheduling().durations.ExpectedFor(
      job.map(attempt.id.task.index).split.input_data_length);
  const double lateness = ToSeconds(elapsed) / ToSeconds(fresh) /
                          cluster.config.slowdown.At(attempt.locality);
  // Input that is all handed over says nothing about the time left.
  const bool nearly_done =
      attempt.progress > 0 && attempt.progress < 1 &&
      Scale(elapsed, (1 - attempt.progress) / attempt.progress) < fresh;
  return elapsed >= kShortestStraggler && lateness > kSlowFactor && !nearly_done
             ? lateness
             : 0;
}

void SpeculateOn(JobInProgress& job, Round& round) {
  const Cluster& cluster = round.cluster();
  if (job.CountMaps(TaskState::kSucceeded) <
      kFinishedShareNeeded * static_cast<double>(job.maps().size())) {
    return;
  }
  int64_t allowed = Cap(cluster, std::ssize(job.maps()));
  std::vector<std::pair<double, const Attempt*>> stragglers;
  absl::flat_hash_set<HostId> slow_hosts;
  for (const Attempt* attempt : job.live_attempts()) {
    if (attempt->reason == PlacementReason::kSpeculation) --allowed;
    const double lateness = Lateness(cluster, job, *attempt);
    if (lateness == 0) continue;
    slow_hosts.insert(cluster.workers.Find(attempt->worker->session)->host);
    const TaskInProgress& map = job.map(attempt->id.task.index);
    if (map.live_attempts == 1 && map.failures == 0) {
      stragglers.emplace_back(-lateness, attempt);
    }
  }
  std::ranges::stable_sort(stragglers, {}, [](auto& s) { return s.first; });

  for (const auto& straggler : stragglers) {
    if (allowed <= 0 || cluster.speculative_slots >=
                            Cap(cluster, cluster.workers.accepting_slots())) {
      return;
    }
    if (!job.scheduling().queue->HasRoomFor(job.settings().slots_per_map)) {
      return;
    }
    const MapIndex map = straggler.second->id.task.index;
    Worker* worker = round.ClosestFreeWorker(
        job, map,
        [&](const Worker& other) { return !slow_hosts.contains(other.host); });
    if (worker == nullptr) return;
    round.Launch(job, map, *worker, PlacementReason::kSpeculation);
    if (job.progress().outcome) return;
    --allowed;
  }
}

}  // namespace

void Speculate(Round& round) {
  Cluster& cluster = round.cluster();
  for (int i = 0; i < kJobsPerRound && !cluster.workers.free().empty() &&
                  !cluster.speculation_timers.empty();
       ++i) {
    const auto [due, id] = *cluster.speculation_timers.begin();
    if (due > cluster.now) return;
    JobInProgress& job = *cluster.FindJob(id);
    cluster.SetSpeculationTimer(job, cluster.now + kSpeculationInterval);
    SpeculateOn(job, round);
  }
}

}  // namespace jobtracker
