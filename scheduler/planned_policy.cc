// The `planned` policy. It needs no tuned wait, because it sees all free slots
// at once and can estimate when the others will be free.
//
//  1. A free host takes the map whose other hosts have the longest backlog,
//     which leaves the maps that are easy to place for later.
//  2. If none of the job's hosts is free, maps placed earlier in the round are
//     moved among their own hosts to make room.
//  3. Failing that, a map runs away from its data only if it would finish
//     sooner there than by waiting for one of its hosts.

#include <algorithm>
#include <limits>
#include <memory>
#include <optional>
#include <ranges>

#include "scheduler/placement_policy.h"
#include "scheduler/rematch.h"
#include "scheduler/round.h"
#include "scheduler/wait_estimate.h"

namespace jobtracker {
namespace {

constexpr size_t kMapsCompared = 32;
// With this many waves of maps to go on a host, any choice is as good.
constexpr double kDeepBacklog = 32;
// Estimates can be wrong. A job that has waited this many times the cost of a
// remote read stops trusting them.
constexpr double kPatience = 3;

// Of the source's next maps, the one that its other hosts would reach last.
MapIndex HardestToPlace(JobInProgress& job, HostMaps& source,
                        const Round& round) {
  PendingMaps& pending = job.pending();
  if (round.Backlog(job, source) > kDeepBacklog) return pending.Next(source);
  MapIndex hardest = 0;
  double hardest_backlog = -1;
  for (const MapIndex map :
       pending.Peek(source, kMapsCompared) | std::views::reverse) {
    double shortest = std::numeric_limits<double>::infinity();
    for (const LocationIndex location : job.map(map).split.locations) {
      const HostMaps& other = pending.At(location);
      if (&other == &source) continue;
      shortest = std::min(shortest, round.Backlog(job, other));
    }
    if (shortest > hardest_backlog) {
      hardest = map;
      hardest_backlog = shortest;
    }
  }
  return hardest;
}

// What running the map on `worker` adds to its duration.
Duration RemoteCost(const JobInProgress& job, MapIndex map,
                    const Worker& worker, const Cluster& cluster) {
  const Locality locality = cluster.LocalityOf(job, job.map(map), worker.host);
  return Scale(ExpectedDuration(cluster, job),
               cluster.config.slowdown.At(locality) - 1);
}

bool LaunchIfWaitingCostsMore(JobInProgress& job, HostMaps& source,
                              Round& round) {
  const MapIndex map = HardestToPlace(job, source, round);
  Worker* worker = round.ClosestFreeWorker(job, map);
  if (worker == nullptr) return false;
  const Cluster& cluster = round.cluster();
  const Duration cost = RemoteCost(job, map, *worker, cluster);
  if (ExpectedLocalWait(round, job, map) >= cost) {
    round.Launch(job, map, *worker, PlacementReason::kWaitingCostMore);
    return true;
  }
  const Time since = job.scheduling().waiting_since.value_or(cluster.now);
  if (cluster.now - since > Scale(cost, kPatience)) {
    round.Launch(job, map, *worker, PlacementReason::kWaitedLongEnough);
    return true;
  }
  return false;
}

class PlannedPolicy final : public PlacementPolicy {
 public:
  Verdict Place(JobInProgress& job, Round& round) const override {
    if (job.pending().hosts().empty()) return {};

    std::optional<Offer> local = round.LocalOffer(job);
    if (!local) local = MakeRoomOnData(job, round);
    if (local) {
      round.Launch(job, HardestToPlace(job, *local->source, round),
                   *local->worker, PlacementReason::kDataHere);
      return {.launched = true};
    }

    const std::optional<Offer> in_rack = round.RackOffer(job);
    if ((in_rack && LaunchIfWaitingCostsMore(job, *in_rack->source, round)) ||
        LaunchIfWaitingCostsMore(job, *round.BusiestHost(job), round)) {
      return {.launched = true};
    }
    const Cluster& cluster = round.cluster();
    return {.ask_again = cluster.now + ExpectedDuration(cluster, job) / 20};
  }
};

}  // namespace

std::unique_ptr<PlacementPolicy> MakePlannedPolicy() {
  return std::make_unique<PlannedPolicy>();
}

}  // namespace jobtracker
