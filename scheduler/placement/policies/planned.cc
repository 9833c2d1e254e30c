// The `planned` policy. It needs no tuned wait, because it sees all free slots
// at once and can estimate when the others will be free.
//
//  1. A free host takes the map that its other hosts would reach last, which
//     leaves the maps that are easy to place for later.
//  2. If none of the job's hosts is free, maps placed earlier in the round are
//     moved among their own hosts to make room.
//  3. Failing that, a map runs away from its data only if waiting for one of
//     its hosts would clearly take longer than the remote read adds.

#include <algorithm>
#include <limits>
#include <memory>
#include <optional>
#include <ranges>
#include <vector>

#include "scheduler/placement/placement_policy.h"
#include "scheduler/placement/placer.h"
#include "scheduler/placement/rematch.h"
#include "scheduler/placement/wait_estimate.h"

namespace jobtracker {
namespace {

constexpr size_t kMapsCompared = 32;
constexpr size_t kShortMapsCompared = 4;
constexpr size_t kHostsConsidered = 8;

// A host's backlog is its pending maps divided by its slots. With a backlog
// above this, the host will be busy for so long that any choice of map will do.
constexpr double kDeepBacklog = 32;
// With one below this, the job is near its end. Then it matters when each slot
// comes free, and not only how many maps wait.
constexpr double kShallowBacklog = 2;
// Maps shorter than this repay neither such timing nor a long search.
constexpr Duration kShortMap = std::chrono::seconds(1);

// A wait must exceed the cost of a remote read by this factor, since the read
// is certain and the wait is a guess.
constexpr double kWaitMargin = 1.3;
// While other jobs wait, a remote read's extra slot time is their loss too, so
// it counts this many times.
constexpr double kContentionFactor = 2;
// A job that has waited this many times the cost stops trusting the estimates.
constexpr double kPatience = 3;
// Each job's estimate counts only its own maps. Once the maps of all jobs that
// wait for their data exceed the cluster's slots by this factor, the estimates
// are wrong, and a slot that stays empty is a loss.
constexpr int kOverloadFactor = 2;

// Of the source's next maps, the one that its other hosts would reach last.
TaskIndex HardestToPlace(const ScheduledStage& stage, const HostTasks& source,
                         Placer& placer) {
  const PendingTasks& pending = stage.pending();
  const double backlog = placer.Backlog(stage, source);
  if (backlog > kDeepBacklog || source.count() == 1) {
    return pending.Next(source);
  }
  const StageDurations& durations = stage.durations();
  const bool are_short = durations.count() > 0 && durations.Mean() < kShortMap;
  const bool by_time = backlog <= kShallowBacklog && durations.count() > 0 &&
                       !are_short &&
                       placer.SpendSearchSteps(source.count() * 8);

  TaskIndex hardest = 0;
  double latest = -1;
  for (const TaskIndex map :
       pending.Peek(source, are_short ? kShortMapsCompared : kMapsCompared) |
           std::views::reverse) {
    const auto locations = stage.task(map).split.locations;
    double soonest = std::numeric_limits<double>::infinity();
    for (const LocationIndex location :
         locations | std::views::take(kHostsConsidered)) {
      const HostTasks* other = &pending.At(location);
      if (other == &source) continue;
      soonest = std::min(soonest, by_time ? ToSeconds(ExpectedWait(
                                                placer.cluster(), stage,
                                                {&other, 1}, locations.size()))
                                          : placer.Backlog(stage, *other));
    }
    if (soonest > latest) {
      hardest = map;
      latest = soonest;
    }
  }
  return hardest;
}

// What running the map on `worker` loses, against running it on its data now.
Duration RemoteCost(const ScheduledStage& stage, TaskIndex map,
                    const Worker& worker, const Cluster& cluster) {
  const Resources others_pending =
      cluster.queues().Total(&QueueUsage::pending) - stage.share().pending();
  const Locality locality = cluster.LocalityOf(stage, map, worker.host());
  return Scale(
      ExpectedDuration(cluster, stage),
      (cluster.config().slowdown.At(locality) - 1) *
          (others_pending[Resource::kMapSlots] > 0 ? kContentionFactor : 1));
}

Duration LocalWait(const ScheduledStage& stage, TaskIndex map,
                   const Placer& placer) {
  std::vector<const HostTasks*> hosts;
  for (const LocationIndex location : stage.task(map).split.locations) {
    const HostTasks* host = &stage.pending().At(location);
    if (hosts.size() < kHostsConsidered &&
        placer.HasEligibleWorker(stage, host->host()) &&
        std::ranges::count(hosts, host) == 0) {
      hosts.push_back(host);
    }
  }
  return ExpectedWait(placer.cluster(), stage, hosts, hosts.size());
}

bool LaunchIfWaitingCostsMore(ScheduledStage& stage, const HostTasks& source,
                              Placer& placer) {
  const TaskIndex map = HardestToPlace(stage, source, placer);
  const Worker* worker = placer.ClosestFreeWorker(stage, map);
  if (worker == nullptr) return false;

  const Time now = placer.cluster().now();
  const Duration cost = RemoteCost(stage, map, *worker, placer.cluster());
  if (LocalWait(stage, map, placer) >= Scale(cost, kWaitMargin)) {
    placer.Launch(stage, map, *worker, PlacementReason::kWaitingCostMore);
    return true;
  }
  const Time since = stage.locality_wait().since().value_or(now);
  if (now - since > Scale(cost, kPatience)) {
    placer.Launch(stage, map, *worker, PlacementReason::kWaitedLongEnough);
    return true;
  }
  return false;
}

bool IsOverloadedWithWaiters(const Cluster& cluster) {
  constexpr Resource kSlot = Resource::kMapSlots;
  return cluster.queues().Total(&QueueUsage::waiting_for_data)[kSlot] >
         kOverloadFactor * cluster.workers().capacity()[kSlot];
}

class PlannedPolicy final : public PlacementPolicy {
 public:
  Verdict Place(ScheduledStage& stage, Placer& placer) const override {
    if (stage.pending().hosts().empty()) return {};

    std::optional<Match> local = placer.NodeLocalMatch(stage);
    if (!local) local = MakeRoomOnData(stage, placer);
    if (local) {
      placer.Launch(stage, HardestToPlace(stage, *local->source, placer),
                    *local->worker, PlacementReason::kDataHere);
      return {.launched = true};
    }

    const Cluster& cluster = placer.cluster();
    if (IsOverloadedWithWaiters(cluster) &&
        placer.LaunchClosest(stage, PlacementReason::kWaitingCostMore)) {
      return {.launched = true};
    }
    const std::optional<Match> in_rack = placer.RackLocalMatch(stage);
    if ((in_rack &&
         LaunchIfWaitingCostsMore(stage, *in_rack->source, placer)) ||
        LaunchIfWaitingCostsMore(stage, *placer.BusiestHost(stage), placer)) {
      return {.launched = true};
    }
    return {.ask_again = cluster.now() + ExpectedDuration(cluster, stage) / 20};
  }
};

}  // namespace

std::unique_ptr<PlacementPolicy> MakePlannedPolicy() {
  return std::make_unique<PlannedPolicy>();
}

}  // namespace jobtracker
