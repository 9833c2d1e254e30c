#include "scheduler/wait_estimate.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace jobtracker {
namespace {

constexpr size_t kHostsConsidered = 8;

Duration ExpectedRemainder(const Cluster& cluster, const HeldAttempt& held) {
  if (held.attempt == nullptr) return {};  // It is being killed.
  const double slowdown = cluster.config.slowdown.At(held.attempt->locality);
  const Duration elapsed =
      Scale(cluster.now - held.attempt->start, 1 / slowdown);
  const JobDurations& siblings = held.job->scheduling().durations;
  if (siblings.count() == 0) {
    return Scale(cluster.durations.ExpectedAfter(elapsed) - elapsed, slowdown);
  }
  // The longer a map is overdue, the longer it is likely to go on.
  const Duration mean = siblings.Mean();
  return Scale(std::max({mean - elapsed, mean / 20, elapsed - mean}), slowdown);
}

// Adds the time from now at which each of the worker's slots comes free.
void AddFreeTimes(const Cluster& cluster, const Worker& worker,
                  std::vector<Duration>& times) {
  times.insert(times.end(), worker.offered_slots, Duration::zero());
  for (const HeldAttempt& held : worker.attempts) {
    if (held.slots == 0) continue;
    times.insert(times.end(), held.slots, ExpectedRemainder(cluster, held));
  }
}

}  // namespace

Duration ExpectedDuration(const Cluster& cluster, const JobInProgress& job) {
  const JobDurations& own = job.scheduling().durations;
  if (own.count() > 0) return own.Mean();
  // Its first maps have run this long, at least, without finishing.
  const auto& live = job.live_attempts();
  return cluster.durations.ExpectedAfter(
      live.empty() ? Duration::zero() : cluster.now - live.At(0).start);
}

Duration ExpectedLocalWait(const Round& round, const JobInProgress& job,
                           MapIndex map) {
  const Cluster& cluster = round.cluster();
  std::vector<Duration> free_times;
  std::vector<HostId> hosts;
  double replicas_waiting = 0;
  for (const LocationIndex location : job.map(map).split.locations) {
    const HostMaps& maps = job.pending().At(location);
    if (hosts.size() == kHostsConsidered) break;
    if (round.SlotsFor(job, maps.host) == 0 ||
        std::ranges::count(hosts, maps.host) > 0) {
      continue;
    }
    hosts.push_back(maps.host);
    const Host& host = cluster.workers.host(maps.host);
    for (const Worker* worker : host.workers) {
      if (worker->accepting && worker->CouldRun(job)) {
        AddFreeTimes(cluster, *worker, free_times);
      }
    }
    replicas_waiting += maps.count;
  }
  if (free_times.empty()) return Duration::max();

  // Each waiting map needs only one of its hosts.
  const double maps_waiting =
      replicas_waiting / static_cast<double>(hosts.size());
  const auto slots_ahead = static_cast<size_t>(std::round(maps_waiting)) *
                               job.settings().slots_per_map -
                           1;
  std::ranges::sort(free_times);
  const auto waves = static_cast<int64_t>(slots_ahead / free_times.size());
  return free_times[slots_ahead % free_times.size()] +
         waves * ExpectedDuration(cluster, job);
}

}  // namespace jobtracker
