#include "scheduler/placement/placer.h"

#include <utility>

#include "scheduler/cluster/eligibility.h"

namespace jobtracker {
namespace {

// How many candidates are compared, however many there are.
constexpr size_t kWorkersCompared = 8;
constexpr size_t kRacksCompared = 8;
constexpr size_t kHostsCompared = 64;

bool IsEmptier(const Worker& a, const Worker& b) {
  return a.available()[Resource::kMapSlots] >
         b.available()[Resource::kMapSlots];
}

// The emptiest of the first few workers that `fit`, from `cursor` on. Keeping
// some room on every host keeps every host's data within reach.
template <typename Workers, typename Predicate>
const Worker* Emptiest(const Workers& workers, size_t cursor, Predicate fit) {
  const Worker* best = nullptr;
  size_t compared = 0;
  for (size_t i = 0; i < workers.size() && compared < kWorkersCompared; ++i) {
    const Worker* worker = *(workers.begin() + (cursor + i) % workers.size());
    if (!fit(*worker)) continue;
    ++compared;
    if (best == nullptr || IsEmptier(*worker, *best)) best = worker;
  }
  return best;
}

auto FitsFilter(const ScheduledStage& stage) {
  return [&stage](const Worker& worker) { return Fits(worker, stage); };
}

}  // namespace

Forecast Placer::ForecastFor(const ScheduledStage& stage) {
  if (std::exchange(forecast_stage_, &stage) != &stage) {
    forecast_ = cluster_.ForecastFor(stage);
  }
  return forecast_;
}

bool Placer::HasEligibleWorker(const ScheduledStage& stage, HostId host) const {
  return std::ranges::any_of(
      cluster_.workers().host(host).workers,
      [&stage](const Worker* worker) { return IsEligible(*worker, stage); });
}

const Worker* Placer::FreeWorkerOn(const ScheduledStage& stage,
                                   HostId host) const {
  return Emptiest(cluster_.workers().host(host).workers, 0, FitsFilter(stage));
}

const Worker* Placer::FreeWorkerOnData(const ScheduledStage& stage,
                                       TaskIndex map) const {
  if (stage.pending().LacksHosts(map)) return nullptr;
  for (const LocationIndex location : stage.task(map).split.locations) {
    const HostId host = stage.pending().At(location).host();
    if (const Worker* worker = FreeWorkerOn(stage, host)) return worker;
  }
  return nullptr;
}

const Worker* Placer::ClosestFreeWorker(ScheduledStage& stage, TaskIndex map,
                                        WorkerFilter allowed) const {
  if (stage.pending().LacksHosts(map)) return nullptr;
  const auto fit = [&](const Worker& worker) {
    return Fits(worker, stage) && allowed(worker);
  };
  const WorkerRegistry& workers = cluster_.workers();
  const auto locations = stage.task(map).split.locations;
  const size_t cursor = stage.locality_wait().AdvanceCursor();
  for (const LocationIndex location : locations) {
    const HostWorkers& host = workers.host(stage.pending().At(location).host());
    if (const Worker* worker = Emptiest(host.workers, 0, fit)) return worker;
  }
  if (stage.is_pinned() && !locations.empty()) return nullptr;
  for (const LocationIndex location : locations) {
    const RackWorkers& rack = workers.rack(
        workers.topology().rack(stage.pending().At(location).host()));
    if (const Worker* worker = Emptiest(rack.free_workers, cursor, fit)) {
      return worker;
    }
  }
  return Emptiest(stage.free_workers(), cursor, fit);
}

const Worker* Placer::ClosestFreeWorker(ScheduledStage& stage,
                                        TaskIndex map) const {
  return ClosestFreeWorker(stage, map, [](const Worker&) { return true; });
}

std::optional<Match> Placer::NodeLocalMatch(ScheduledStage& stage) {
  FindCandidates(stage);
  HostTasksSet& candidates = stage.locality_wait().candidates();
  const size_t cursor =
      stage.locality_wait().AdvanceCursor(kWorkersCompared - 1);
  std::optional<Match> best;
  for (size_t i = 0; i < std::min(candidates.size(), kWorkersCompared);) {
    const HostTasks& tasks = candidates.At(cursor + i);
    const Worker* worker =
        tasks.count() > 0 ? FreeWorkerOn(stage, tasks.host()) : nullptr;
    if (worker == nullptr) {
      candidates.Erase(tasks);
      continue;
    }
    if (!best || IsEmptier(*worker, *best->worker)) best = {worker, &tasks};
    ++i;
  }
  return best;
}

std::optional<Match> Placer::RackLocalMatch(ScheduledStage& stage) const {
  if (stage.is_pinned()) return std::nullopt;
  const WorkerRegistry& workers = cluster_.workers();
  const auto& racks = workers.racks_with_free_workers();
  // Where many have a free slot, few may have room for a task that needs more.
  const WorkerSet& free = stage.free_workers();
  const bool goes_by_workers = free.size() < racks.size();
  const size_t count = goes_by_workers ? free.size() : racks.size();
  const size_t cursor = stage.locality_wait().AdvanceCursor();
  std::optional<Match> best;
  size_t compared = 0;
  for (size_t i = 0; i < count && compared < kRacksCompared; ++i) {
    const RackWorkers& rack = goes_by_workers
                                  ? workers.rack(free.At(cursor + i).rack())
                                  : racks.At(cursor + i);
    const auto hosts =
        stage.pending().HostsIn(rack.id, cluster_.topology(), kHostsCompared);
    if (hosts.empty()) continue;
    const Worker* worker =
        Emptiest(rack.free_workers, cursor, FitsFilter(stage));
    if (worker == nullptr) continue;
    ++compared;
    for (const HostTasks* tasks : hosts) {
      if (!best || Backlog(stage, *tasks) > Backlog(stage, *best->source)) {
        best = {worker, tasks};
      }
    }
  }
  return best;
}

const HostTasks* Placer::BusiestHost(ScheduledStage& stage) const {
  const HostTasksSet& hosts = stage.pending().hosts();
  const size_t cursor = stage.locality_wait().AdvanceCursor() * kHostsCompared;
  const HostTasks* best = nullptr;
  for (size_t i = 0; i < std::min(hosts.size(), kHostsCompared); ++i) {
    const HostTasks& tasks = hosts.At(cursor + i);
    if (best == nullptr || Backlog(stage, tasks) > Backlog(stage, *best)) {
      best = &tasks;
    }
  }
  return best;
}

void Placer::Launch(ScheduledStage& stage, TaskIndex task, const Worker& worker,
                    PlacementReason reason) {
  const Locality locality = cluster_.LocalityOf(stage, task, worker.host());
  const bool first_attempt = reason != PlacementReason::kRetry &&
                             reason != PlacementReason::kSpeculation;
  if (first_attempt && locality == Locality::kNodeLocal) {
    reason = PlacementReason::kDataHere;
    cluster_.EndLocalityWait(stage);
  } else if (first_attempt && locality == Locality::kNone) {
    reason = PlacementReason::kNoLocations;
  } else if (first_attempt && IsStranded(stage, task)) {
    reason = PlacementReason::kHostsUnavailable;
  }
  if (stage.stage().reads_splits() &&
      worker.launch_round() != cluster_.round()) {
    launched_on_.push_back(&worker);
  }
  cluster_.Launch(stage, task, worker, reason);
}

bool Placer::LaunchNodeLocal(ScheduledStage& stage) {
  return TryLaunch(stage, NodeLocalMatch(stage), PlacementReason::kDataHere);
}

bool Placer::LaunchRackLocal(ScheduledStage& stage, PlacementReason reason) {
  return TryLaunch(stage, RackLocalMatch(stage), reason);
}

bool Placer::LaunchAnywhere(ScheduledStage& stage, PlacementReason reason) {
  const HostTasks* source = BusiestHost(stage);
  return source != nullptr &&
         TryLaunch(stage, stage.pending().Next(*source), reason);
}

bool Placer::LaunchClosest(ScheduledStage& stage, PlacementReason reason) {
  return LaunchNodeLocal(stage) || LaunchUnlocated(stage) ||
         LaunchRackLocal(stage, reason) || LaunchAnywhere(stage, reason);
}

bool Placer::LaunchUnlocated(ScheduledStage& stage) {
  const std::optional<TaskIndex> map = stage.pending().NextUnlocated();
  return map && TryLaunch(stage, *map, PlacementReason::kNoLocations);
}

bool Placer::LaunchStranded(ScheduledStage& stage) {
  if (stage.is_pinned()) return false;
  TaskScan& scan = stage.stranded_scan();
  const TaskIndex end = stage.stage().size();
  if (!scan.IsFor(VersionFor(stage))) {
    const bool all_usable =
        std::ranges::all_of(stage.pending().hosts(), [&](const HostTasks* any) {
          return HasEligibleWorker(stage, any->host());
        });
    scan.Restart(VersionFor(stage), all_usable ? end : 0);
  }
  for (; scan.position() < end && SpendSearchSteps(1); scan.Advance()) {
    const TaskIndex map = scan.position();
    if (stage.task(map).is_fresh() && !stage.pending().LacksHosts(map) &&
        IsStranded(stage, map)) {
      return TryLaunch(stage, map, PlacementReason::kHostsUnavailable);
    }
  }
  return false;
}

void Placer::WaitForData(ScheduledStage& stage, Time until) {
  // From here on only freed hosts are added, so the rest must be known.
  FindCandidates(stage);
  cluster_.sleepers().WaitForData(stage, until);
}

bool Placer::IsStranded(const ScheduledStage& stage, TaskIndex map) const {
  return std::ranges::none_of(
      stage.task(map).split.locations, [&](LocationIndex location) {
        return HasEligibleWorker(stage, stage.pending().At(location).host());
      });
}

int64_t Placer::VersionFor(const ScheduledStage& stage) const {
  return cluster_.workers().version() + stage.pending().version() +
         stage.owner().health().version();
}

void Placer::FindCandidates(ScheduledStage& stage) {
  LocalityWait& wait = stage.locality_wait();
  if (!wait.RenewCandidates(VersionFor(stage), cluster_.round())) return;

  // Looks from whichever side is smaller.
  const PendingTasks& pending = stage.pending();
  if (pending.hosts().size() <= stage.free_workers().size()) {
    for (const HostTasks* tasks : pending.hosts()) {
      wait.candidates().Insert(*tasks);
    }
    return;
  }
  for (const Worker* worker : stage.free_workers()) {
    if (const HostTasks* tasks = pending.On(worker->host())) {
      wait.candidates().Insert(*tasks);
    }
  }
}

bool Placer::TryLaunch(ScheduledStage& stage, TaskIndex map,
                       PlacementReason reason) {
  const Worker* worker = ClosestFreeWorker(stage, map);
  if (worker != nullptr) Launch(stage, map, *worker, reason);
  return worker != nullptr;
}

bool Placer::TryLaunch(ScheduledStage& stage, const std::optional<Match>& match,
                       PlacementReason reason) {
  if (match) {
    Launch(stage, stage.pending().Next(*match->source), *match->worker, reason);
  }
  return match.has_value();
}

}  // namespace jobtracker
