#include "scheduler/placement/round.h"

#include <algorithm>
#include <utility>

namespace jobtracker {
namespace {

// How many candidates are compared, however many there are.
constexpr size_t kWorkersCompared = 8;
constexpr size_t kRacksCompared = 8;
constexpr size_t kHostsCompared = 64;

// The emptiest of the first few workers that `fit`, from `cursor` on. Keeping
// some room on every host keeps every host's data within reach.
template <typename Workers, typename Predicate>
Worker* Emptiest(const Workers& workers, size_t cursor, Predicate fit) {
  Worker* best = nullptr;
  size_t compared = 0;
  for (size_t i = 0; i < workers.size() && compared < kWorkersCompared; ++i) {
    Worker* worker = *(workers.begin() + (cursor + i) % workers.size());
    if (!fit(*worker)) continue;
    ++compared;
    if (best == nullptr || worker->offered_slots > best->offered_slots) {
      best = worker;
    }
  }
  return best;
}

auto FitsFilter(const JobInProgress& job) {
  return [&job](const Worker& worker) { return Round::Fits(job, worker); };
}

}  // namespace

bool Round::Fits(const JobInProgress& job, const Worker& worker) {
  return worker.offered_slots >= job.settings().slots_per_map &&
         worker.Runs(job) && !Avoids(job, worker);
}

int Round::SlotsFor(const JobInProgress& job, HostId host) const {
  int slots = 0;
  for (const Worker* worker :
       std::as_const(cluster_).workers.host(host).workers) {
    if (worker->accepting && worker->CouldRun(job) && !Avoids(job, *worker)) {
      slots += worker->info->map_slots;
    }
  }
  return slots;
}

Worker* Round::FreeWorkerOn(const JobInProgress& job, HostId host) const {
  return Emptiest(std::as_const(cluster_).workers.host(host).workers, 0,
                  FitsFilter(job));
}

Worker* Round::ClosestFreeWorker(JobInProgress& job, MapIndex map,
                                 WorkerFilter allowed) const {
  const auto fit = [&](const Worker& worker) {
    return Fits(job, worker) && allowed(worker);
  };
  const WorkerRegistry& workers = cluster_.workers;
  const auto locations = job.map(map).split.locations;
  const size_t cursor = job.scheduling().cursor++;
  for (const LocationIndex location : locations) {
    const Host& host = workers.host(job.pending().At(location).host);
    if (Worker* worker = Emptiest(host.workers, 0, fit)) return worker;
  }
  for (const LocationIndex location : locations) {
    const Rack& rack =
        workers.rack(cluster_.topology.rack(job.pending().At(location).host));
    if (Worker* worker = Emptiest(rack.free_workers, cursor, fit)) {
      return worker;
    }
  }
  return Emptiest(workers.free(), cursor, fit);
}

Worker* Round::ClosestFreeWorker(JobInProgress& job, MapIndex map) const {
  return ClosestFreeWorker(job, map, [](const Worker&) { return true; });
}

std::optional<Offer> Round::LocalOffer(JobInProgress& job) {
  FindOffers(job);
  JobScheduling& notes = job.scheduling();
  std::optional<Offer> best;
  for (size_t i = 0; i < std::min(notes.offers.size(), kWorkersCompared);) {
    HostMaps& maps = notes.offers.At(notes.cursor + i);
    Worker* worker = maps.count > 0 ? FreeWorkerOn(job, maps.host) : nullptr;
    if (worker == nullptr) {
      notes.offers.Erase(maps);
      continue;
    }
    if (!best || worker->offered_slots > best->worker->offered_slots) {
      best = {worker, &maps};
    }
    ++i;
  }
  notes.cursor += kWorkersCompared - 1;
  return best;
}

std::optional<Offer> Round::RackOffer(JobInProgress& job) const {
  const auto& racks = cluster_.workers.racks_with_free();
  const size_t cursor = job.scheduling().cursor++;
  std::optional<Offer> best;
  size_t compared = 0;
  for (size_t i = 0; i < racks.size() && compared < kRacksCompared; ++i) {
    const Rack& rack = racks.At(cursor + i);
    const auto hosts =
        job.pending().HostsIn(rack.id, cluster_.topology, kHostsCompared);
    if (hosts.empty()) continue;
    Worker* worker = Emptiest(rack.free_workers, cursor, FitsFilter(job));
    if (worker == nullptr) continue;
    ++compared;
    for (HostMaps* maps : hosts) {
      if (!best || Backlog(job, *maps) > Backlog(job, *best->source)) {
        best = {worker, maps};
      }
    }
  }
  return best;
}

HostMaps* Round::BusiestHost(JobInProgress& job) const {
  const PendingMaps::HostSet& hosts = job.pending().hosts();
  const size_t cursor = job.scheduling().cursor++ * kHostsCompared;
  HostMaps* best = nullptr;
  for (size_t i = 0; i < std::min(hosts.size(), kHostsCompared); ++i) {
    HostMaps& maps = hosts.At(cursor + i);
    if (best == nullptr || Backlog(job, maps) > Backlog(job, *best)) {
      best = &maps;
    }
  }
  return best;
}

bool Round::IsStranded(const JobInProgress& job, MapIndex map) const {
  return std::ranges::none_of(
      job.map(map).split.locations, [&](LocationIndex location) {
        return SlotsFor(job, job.pending().At(location).host) > 0;
      });
}

void Round::Launch(JobInProgress& job, MapIndex map, Worker& worker,
                   PlacementReason reason) {
  const Locality locality = cluster_.LocalityOf(job, job.map(map), worker.host);
  const bool first_attempt = reason != PlacementReason::kRetry &&
                             reason != PlacementReason::kSpeculation;
  if (first_attempt && locality == Locality::kNodeLocal) {
    reason = PlacementReason::kDataHere;
    job.scheduling().waiting_since.reset();
  } else if (first_attempt && locality == Locality::kNone) {
    reason = PlacementReason::kNoLocations;
  } else if (first_attempt && IsStranded(job, map)) {
    reason = PlacementReason::kHostsUnavailable;
  }

  if (worker.launch_round != cluster_.round) launched_on_.push_back(&worker);
  cluster_.Launch(job, job.MapId(map), worker, reason);
}

bool Round::LaunchNodeLocal(JobInProgress& job) {
  return TryLaunch(job, LocalOffer(job), PlacementReason::kDataHere);
}

bool Round::LaunchRackLocal(JobInProgress& job, PlacementReason reason) {
  return TryLaunch(job, RackOffer(job), reason);
}

bool Round::LaunchAnywhere(JobInProgress& job, PlacementReason reason) {
  HostMaps* source = BusiestHost(job);
  return source != nullptr &&
         TryLaunch(job, job.pending().Next(*source), reason);
}

bool Round::LaunchClosest(JobInProgress& job, PlacementReason reason) {
  return LaunchNodeLocal(job) || LaunchUnlocated(job) ||
         LaunchRackLocal(job, reason) || LaunchAnywhere(job, reason);
}

bool Round::LaunchUnlocated(JobInProgress& job) {
  const std::optional<MapIndex> map = job.pending().NextUnlocated();
  return map && TryLaunch(job, *map, PlacementReason::kNoLocations);
}

bool Round::LaunchStranded(JobInProgress& job) {
  JobScheduling& notes = job.scheduling();
  const auto end = static_cast<MapIndex>(job.maps().size());
  if (notes.sweep_version != VersionFor(job)) {
    notes.sweep_version = VersionFor(job);
    const bool all_usable = std::ranges::all_of(
        job.pending().hosts(),
        [&](const HostMaps* maps) { return SlotsFor(job, maps->host) > 0; });
    notes.sweep_position = all_usable ? end : 0;
  }
  for (MapIndex& map = notes.sweep_position; map < end && SpendSearchSteps(1);
       ++map) {
    if (job.map(map).is_fresh() && IsStranded(job, map)) {
      return TryLaunch(job, map, PlacementReason::kHostsUnavailable);
    }
  }
  return false;
}

void Round::Watch(JobInProgress& job) {
  JobScheduling& notes = job.scheduling();
  FindOffers(job);
  if (!std::exchange(notes.watching, true)) cluster_.watchers.push_back(&job);
}

int64_t Round::VersionFor(const JobInProgress& job) const {
  return cluster_.workers.version() + job.pending().version() +
         std::ssize(job.scheduling().bad_hosts) +
         std::ssize(job.scheduling().bad_workers);
}

void Round::FindOffers(JobInProgress& job) {
  JobScheduling& notes = job.scheduling();
  const bool current = notes.offers_version == VersionFor(job) &&
                       (notes.watching || notes.offers_round == cluster_.round);
  notes.offers_round = cluster_.round;
  if (current) return;
  notes.offers_version = VersionFor(job);

  // Looks from whichever side is smaller.
  const auto& free = cluster_.workers.free();
  if (job.pending().hosts().size() <= free.size()) {
    for (HostMaps* maps : job.pending().hosts()) notes.offers.Insert(*maps);
    return;
  }
  for (const Worker* worker : free) {
    if (HostMaps* maps = job.pending().On(worker->host)) {
      notes.offers.Insert(*maps);
    }
  }
}

bool Round::TryLaunch(JobInProgress& job, MapIndex map,
                      PlacementReason reason) {
  Worker* worker = ClosestFreeWorker(job, map);
  if (worker != nullptr) Launch(job, map, *worker, reason);
  return worker != nullptr;
}

bool Round::TryLaunch(JobInProgress& job, const std::optional<Offer>& offer,
                      PlacementReason reason) {
  if (offer) {
    Launch(job, job.pending().Next(*offer->source), *offer->worker, reason);
  }
  return offer.has_value();
}

}  // namespace jobtracker
