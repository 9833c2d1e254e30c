#include "scheduler/dispatch/speculation.h"

#include <algorithm>
#include <cmath>
#include <utility>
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
constexpr int kStagesPerRound = 256;

int64_t Cap(const Cluster& cluster, int64_t total) {
  return static_cast<int64_t>(
      std::ceil(cluster.config().speculation_cap * static_cast<double>(total)));
}

// How many times longer than expected the attempt has run, or 0 if it is no
// straggler.
double Lateness(const Cluster& cluster, const ScheduledStage& stage,
                const Attempt& attempt) {
  if (StageKindOf(attempt.id.task) != stage.kind() ||
      attempt.state != AttemptState::kRunning) {
    return 0;
  }
  const Duration elapsed = cluster.now() - attempt.start;
  const Duration expected = stage.durations().ExpectedFor(
      stage.task(attempt.id.task.index).split.input_data_length);
  const double lateness = ToSeconds(elapsed) / ToSeconds(expected) /
                          cluster.config().slowdown.At(attempt.locality);
  // Progress is the share of its input that a task has read. At 1 it says
  // nothing about the time left.
  const bool nearly_done =
      attempt.progress > 0 && attempt.progress < 1 &&
      Scale(elapsed, (1 - attempt.progress) / attempt.progress) < expected;
  return elapsed >= kShortestStraggler && lateness > kSlowFactor && !nearly_done
             ? lateness
             : 0;
}

void SpeculateOn(ScheduledStage& stage, Placer& placer) {
  const Cluster& cluster = placer.cluster();
  const Stage& tasks = stage.stage();
  if (tasks.Count(TaskState::kSucceeded) <
      kFinishedShareNeeded * tasks.size()) {
    return;
  }
  int64_t allowed = Cap(cluster, tasks.size());
  std::vector<std::pair<double, TaskIndex>> stragglers;
  absl::flat_hash_set<HostId> slow_hosts;
  for (const Attempt* attempt : stage.job().attempts().live()) {
    if (attempt->reason == PlacementReason::kSpeculation) --allowed;
    const double lateness = Lateness(cluster, stage, *attempt);
    if (lateness == 0) continue;
    slow_hosts.insert(cluster.workers().Find(attempt->worker->session)->host());
    const TaskIndex index = attempt->id.task.index;
    if (tasks.task(index).live_attempts == 1 &&
        tasks.task(index).failures == 0) {
      stragglers.emplace_back(lateness, index);
    }
  }
  std::ranges::stable_sort(stragglers, std::greater<>(),
                           &std::pair<double, TaskIndex>::first);

  const Resource slot = tasks.slot();
  for (const auto& [lateness, task] : stragglers) {
    if (allowed-- <= 0 || !stage.queue().HasRoomFor(stage.need()) ||
        cluster.speculative()[slot] >=
            Cap(cluster, cluster.workers().capacity()[slot])) {
      return;
    }
    const Worker* worker =
        placer.ClosestFreeWorker(stage, task, [&](const Worker& other) {
          return !slow_hosts.contains(other.host());
        });
    if (worker == nullptr) {
      if (!stage.job().settings().needs_hosts()) return;
      ++allowed;  // Another straggler's hosts may do better.
      continue;
    }
    placer.Launch(stage, task, *worker, PlacementReason::kSpeculation);
    if (stage.job().lifecycle().outcome) return;
  }
}

}  // namespace

void Speculate(Placer& placer) {
  Cluster& cluster = placer.cluster();
  const WorkerSet& free = cluster.workers().with_free(Resource::kMapSlots);
  for (int i = 0; i < kStagesPerRound && !free.empty(); ++i) {
    ScheduledStage* stage =
        cluster.speculation_timers().FirstDue(cluster.now());
    if (stage == nullptr) return;
    cluster.PostponeSpeculation(*stage);
    SpeculateOn(*stage, placer);
  }
}

}  // namespace jobtracker
