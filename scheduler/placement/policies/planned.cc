// The `planned` policy. It needs no tuned wait, because it sees all free slots
// at once, and has the cost model to tell when the others will be free and what
// a remote read adds.
//
//  1. A map so long that it will decide the job's end goes first.
//  2. A free host takes one of its longest maps: the one that its other hosts
//     would reach last, which leaves the maps that are easy to place for later.
//  3. If none of the job's hosts is free, maps placed earlier in the round are
//     moved among their own hosts to make room.
//  4. Failing that, a map runs away from its data only if waiting for one of
//     its hosts would clearly take longer than the remote read adds.

#include <algorithm>
#include <limits>
#include <memory>
#include <optional>
#include <ranges>
#include <span>

#include "scheduler/cluster/prefetch.h"
#include "scheduler/placement/placement_policy.h"
#include "scheduler/placement/placer.h"
#include "scheduler/placement/rematch.h"
#include "scheduler/placement/wait_estimate.h"
#include "scheduler/placement/wait_or_go.h"

namespace jobtracker {
namespace {

constexpr size_t kMapsCompared = 32;
constexpr size_t kEarlyMapsCompared = 8;
constexpr size_t kShortMapsCompared = 4;
// A map may go before a longer one only if it takes this share of its time.
constexpr double kNearlyAsLong = 0.85;
constexpr double kFarShorter = 0.5;

// A host's backlog is its pending maps divided by its slots. With a backlog
// above this, the host will be busy for so long that any choice of map will do.
constexpr double kDeepBacklog = 32;
// With one above this, it compares fewer maps, since there is time for later
// choices to make up for a poor one.
constexpr double kMiddlingBacklog = 5;
// With one below this, the job is near its end. Then it matters when each slot
// comes free, and not only how many maps wait.
constexpr double kShallowBacklog = 2;
// Maps shorter than this repay neither such timing nor a long search.
constexpr Duration kShortMap = std::chrono::seconds(1);

// A map will decide the job's end if it takes this many times as long as the
// average pending map,
constexpr double kDecisiveOverMean = 1.25;
// and this share of the time that the whole cluster would need for them all.
constexpr double kDecisiveShareOfRest = 0.5;
constexpr size_t kDecisiveMapsTried = 4;

constexpr double kNoTurn = std::numeric_limits<double>::infinity();

// One decision for one stage. Each Launch function starts at most one map, and
// returns whether it did.
class Planner {
 public:
  Planner(ScheduledStage& stage, Placer& placer)
      : stage_(stage),
        pending_(stage.pending()),
        placer_(placer),
        cluster_(placer.cluster()),
        forecast_(placer.ForecastFor(stage)),
        pending_count_(stage.stage().Count(TaskState::kPending)),
        mean_time_(forecast_.Expected(pending_.length() / pending_count_)) {}

  // When a decision to wait is to be made anew.
  Time next_look() const { return cluster_.now() + mean_time_ / 20; }

  bool LaunchDecisiveMap() {
    const double waves =
        pending_count_ /
        cluster_.workers().capacity().TimesCovering(stage_.need());
    const double threshold =
        ToSeconds(mean_time_) *
        std::max(kDecisiveOverMean, waves * kDecisiveShareOfRest);
    for (const TaskIndex map :
         pending_.Longest(kDecisiveMapsTried) | std::views::reverse) {
      if (SecondsOf(map) < threshold) break;
      if (MayGetRoomByRematch(map)) continue;
      if (LaunchClosestUnlessWaitingPays(map, Gainer::kTheMapItself)) {
        return true;
      }
    }
    return false;
  }

  bool LaunchOnData() {
    std::optional<Match> match = placer_.NodeLocalMatch(stage_);
    if (!match) match = MakeRoomOnData(stage_, placer_);
    if (!match) return false;
    if (match->worker->launch_round() != cluster_.round())
      PrefetchMapsFor(*match);
    placer_.Launch(stage_, HardestToPlace(*match->source), *match->worker,
                   PlacementReason::kDataHere);
    return true;
  }

  bool LaunchElsewhere() {
    LocalityWait& wait = stage_.locality_wait();
    if (cluster_.now() < wait.stays_until()) return false;
    const std::optional<Match> in_rack = placer_.RackLocalMatch(stage_);
    if ((in_rack && LaunchElsewhereFrom(*in_rack->source)) ||
        LaunchElsewhereFrom(*placer_.BusiestHost(stage_))) {
      return true;
    }
    // Short maps free a slot on their data so often that weighing a remote read
    // each time would take much of the scheduler's time.
    if (are_short()) wait.StayUntil(next_look());
    return false;
  }

 private:
  bool knows_pace() const { return stage_.costs().own().attempts > 0; }
  bool are_short() const { return knows_pace() && mean_time_ < kShortMap; }

  size_t MapsToCompare(double backlog) const {
    if (backlog > kDeepBacklog) return 0;
    if (are_short()) return kShortMapsCompared;
    return backlog > kMiddlingBacklog ? kEarlyMapsCompared : kMapsCompared;
  }

  // For all of the worker's free slots at once, and in three passes: a map
  // leads to its locations, and those to their hosts.
  void PrefetchMapsFor(const Match& match) const {
    const auto slots = std::min<size_t>(
        match.worker->available()[Resource::kMapSlots], kMapsCompared);
    const std::span<const TaskIndex> maps = pending_.Peek(
        *match.source,
        slots + MapsToCompare(placer_.Backlog(stage_, *match.source)));
    for (const TaskIndex map : maps) PrefetchWhole(stage_.task(map));
    for (const TaskIndex map : maps) {
      __builtin_prefetch(stage_.task(map).split.locations.data());
    }
    for (const TaskIndex map : maps) {
      for (const LocationIndex location :
           stage_.task(map).split.locations |
               std::views::take(kHostsConsidered)) {
        __builtin_prefetch(&pending_.At(location));
      }
    }
  }

  double SecondsOf(TaskIndex map) const {
    return forecast_.Seconds(stage_.task(map).length());
  }

  // Whether the map's hosts are full, and one of them only since this round.
  bool MayGetRoomByRematch(TaskIndex map) const {
    if (placer_.FreeWorkerOnData(stage_, map) != nullptr) return false;
    for (const LocationIndex location :
         stage_.task(map).split.locations |
             std::views::take(kHostsConsidered)) {
      for (const Worker* worker :
           cluster_.workers().host(pending_.At(location).host()).workers) {
        if (worker->launch_round() == cluster_.round()) return true;
      }
    }
    return false;
  }

  bool LaunchElsewhereFrom(const HostTasks& source) {
    const TaskIndex map = HardestToPlace(source);
    if (LaunchClosestUnlessWaitingPays(map, Gainer::kLastInLine)) return true;
    // A shorter map loses less by leaving. Near the job's end it frees a place
    // in line all the same, and if it is far shorter it risks little.
    const double share =
        placer_.Backlog(stage_, source) <= kShallowBacklog ? 1 : kFarShorter;
    const TaskIndex shortest = pending_.Peek(source, kMapsCompared).front();
    return SecondsOf(shortest) < SecondsOf(map) * share &&
           LaunchClosestUnlessWaitingPays(shortest, Gainer::kLastInLine);
  }

  bool LaunchClosestUnlessWaitingPays(TaskIndex map, Gainer gainer) {
    const Worker* worker = placer_.ClosestFreeWorker(stage_, map);
    if (worker == nullptr) return false;
    if (IsRemote(cluster_.LocalityOf(stage_, map, worker->host()))) {
      return LaunchIfWaitingCostsMore(stage_, forecast_, {map, *worker, gainer},
                                      placer_);
    }
    placer_.Launch(stage_, map, *worker, PlacementReason::kDataHere);
    return true;
  }

  // Of the source's longest maps, the one that its other hosts would reach
  // last.
  TaskIndex HardestToPlace(const HostTasks& source) {
    const double backlog = placer_.Backlog(stage_, source);
    TaskIndex hardest = pending_.Next(source);
    if (backlog > kDeepBacklog || source.count() == 1) return hardest;
    const bool by_time = backlog <= kShallowBacklog && knows_pace() &&
                         !are_short() &&
                         placer_.SpendSearchSteps(source.count() * 8);

    const double long_enough = SecondsOf(hardest) * kNearlyAsLong;
    double latest = -1;
    for (const TaskIndex map :
         pending_.Peek(source, MapsToCompare(backlog)) | std::views::reverse) {
      if (SecondsOf(map) < long_enough) break;
      const double soonest = by_time ? SoonestTurnElsewhere(map, source)
                                     : ShortestBacklogElsewhere(map, source);
      hardest = soonest > latest ? map : hardest;
      latest = std::max(latest, soonest);
    }
    return hardest;
  }

  // In how many seconds the first of the map's other hosts would reach it.
  double SoonestTurnElsewhere(TaskIndex map, const HostTasks& source) const {
    const auto locations = stage_.task(map).split.locations;
    double soonest = kNoTurn;
    for (const LocationIndex location :
         locations | std::views::take(kHostsConsidered)) {
      const HostTasks* other = &pending_.At(location);
      if (other == &source) continue;
      const Waits waits = ExpectedWaits(cluster_, stage_, forecast_,
                                        {&other, 1}, locations.size());
      soonest = std::min(soonest, ToSeconds(waits.last));
    }
    return soonest;
  }

  double ShortestBacklogElsewhere(TaskIndex map,
                                  const HostTasks& source) const {
    double shortest = kNoTurn;
    for (const LocationIndex location :
         stage_.task(map).split.locations |
             std::views::take(kHostsConsidered)) {
      const HostTasks& other = pending_.At(location);
      if (&other == &source) continue;
      shortest = std::min(shortest, placer_.Backlog(stage_, other));
    }
    return shortest;
  }

  ScheduledStage& stage_;
  const PendingTasks& pending_;
  Placer& placer_;
  const Cluster& cluster_;
  const Forecast forecast_;
  const double pending_count_;
  // Of the pending maps, on their data.
  const Duration mean_time_;
};

class PlannedPolicy final : public PlacementPolicy {
 public:
  Verdict Place(ScheduledStage& stage, Placer& placer) const override {
    if (stage.pending().hosts().empty()) return {};
    Planner planner(stage, placer);
    if (planner.LaunchDecisiveMap() || planner.LaunchOnData() ||
        planner.LaunchElsewhere()) {
      return {.launched = true};
    }
    return {.ask_again = planner.next_look()};
  }
};

}  // namespace

std::unique_ptr<PlacementPolicy> MakePlannedPolicy() {
  return std::make_unique<PlannedPolicy>();
}

}  // namespace jobtracker
