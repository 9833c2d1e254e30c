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
#include "scheduler/placement/rematch.h"
#include "scheduler/placement/round.h"
#include "scheduler/placement/wait_estimate.h"

namespace jobtracker {
namespace {

constexpr size_t kMapsCompared = 32;
constexpr size_t kShortMapsCompared = 4;
constexpr size_t kHostsConsidered = 8;
// Backlogs, in waves. Above the first any choice of map is as good. Below the
// second it matters when each slot comes free, and not only how many maps wait.
constexpr double kDeepBacklog = 32;
constexpr double kLastWaves = 2;
// For maps shorter than this, that is not worth working out, nor a long search.
constexpr Duration kWorthTiming = std::chrono::seconds(1);

// A wait must exceed the cost of a remote read by this factor, since the read
// is certain and the wait is a guess.
constexpr double kDoubt = 1.3;
// While other jobs wait, they lose the extra slot time too.
constexpr double kContention = 2;
// A job that has waited this many times the cost stops trusting the estimates.
constexpr double kPatience = 3;
// Each job's estimate counts only its own maps. Once jobs with this many waves
// of maps between them all wait for their data, the estimates are wrong, and a
// slot that stays empty is a loss.
constexpr int kWavesAwaited = 2;

// Of the source's next maps, the one that its other hosts would reach last.
MapIndex HardestToPlace(JobInProgress& job, HostMaps& source, Round& round) {
  PendingMaps& pending = job.pending();
  const double backlog = round.Backlog(job, source);
  if (backlog > kDeepBacklog || source.count == 1) return pending.Next(source);
  const JobDurations& durations = job.scheduling().durations;
  const bool are_short =
      durations.count() > 0 && durations.Mean() < kWorthTiming;
  const bool by_time = backlog <= kLastWaves && durations.count() > 0 &&
                       !are_short && round.SpendSearchSteps(source.count * 8);

  MapIndex hardest = 0;
  double latest = -1;
  for (const MapIndex map :
       pending.Peek(source, are_short ? kShortMapsCompared : kMapsCompared) |
           std::views::reverse) {
    const auto locations = job.map(map).split.locations;
    double soonest = std::numeric_limits<double>::infinity();
    for (const LocationIndex location :
         locations | std::views::take(kHostsConsidered)) {
      const HostMaps* other = &pending.At(location);
      if (other == &source) continue;
      soonest = std::min(
          soonest, by_time ? ToSeconds(ExpectedWait(round, job, {&other, 1},
                                                    locations.size()))
                           : round.Backlog(job, *other));
    }
    if (soonest > latest) {
      hardest = map;
      latest = soonest;
    }
  }
  return hardest;
}

// What running the map on `worker` loses, against running it on its data now.
Duration RemoteCost(const JobInProgress& job, MapIndex map,
                    const Worker& worker, const Cluster& cluster) {
  int64_t others_waiting = -job.scheduling().counted_pending;
  for (const Queue& queue : cluster.queues.all())
    others_waiting += queue.pending_slots;
  const Locality locality = cluster.LocalityOf(job, job.map(map), worker.host);
  return Scale(ExpectedDuration(cluster, job),
               (cluster.config.slowdown.At(locality) - 1) *
                   (others_waiting > 0 ? kContention : 1));
}

Duration LocalWait(const JobInProgress& job, MapIndex map, const Round& round) {
  std::vector<const HostMaps*> hosts;
  for (const LocationIndex location : job.map(map).split.locations) {
    const HostMaps* host = &job.pending().At(location);
    if (hosts.size() < kHostsConsidered &&
        round.SlotsFor(job, host->host) > 0 &&
        std::ranges::count(hosts, host) == 0) {
      hosts.push_back(host);
    }
  }
  return ExpectedWait(round, job, hosts, hosts.size());
}

bool LaunchIfWaitingCostsMore(JobInProgress& job, HostMaps& source,
                              Round& round) {
  const MapIndex map = HardestToPlace(job, source, round);
  Worker* worker = round.ClosestFreeWorker(job, map);
  if (worker == nullptr) return false;
  const Cluster& cluster = round.cluster();
  const Duration cost = RemoteCost(job, map, *worker, cluster);
  if (LocalWait(job, map, round) >= Scale(cost, kDoubt)) {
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

    const Cluster& cluster = round.cluster();
    if (cluster.slots_awaited >
            kWavesAwaited * cluster.workers.accepting_slots() &&
        round.LaunchClosest(job, PlacementReason::kWaitingCostMore)) {
      return {.launched = true};
    }
    const std::optional<Offer> in_rack = round.RackOffer(job);
    if ((in_rack && LaunchIfWaitingCostsMore(job, *in_rack->source, round)) ||
        LaunchIfWaitingCostsMore(job, *round.BusiestHost(job), round)) {
      return {.launched = true};
    }
    return {.ask_again = cluster.now + ExpectedDuration(cluster, job) / 20};
  }
};

}  // namespace

std::unique_ptr<PlacementPolicy> MakePlannedPolicy() {
  return std::make_unique<PlannedPolicy>();
}

}  // namespace jobtracker
