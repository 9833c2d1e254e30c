#include "scheduler/placement/wait_estimate.h"

#include <algorithm>
#include <vector>

namespace jobtracker {
namespace {

// When a slot comes free is uncertain, and the first of many comes much sooner
// than their average. So each slot is stood for by this many equally likely
// times, which are pooled.
constexpr int kOutcomes = 8;

// Adds the times from now at which the attempt may end.
void AddEndTimes(const Cluster& cluster, const HeldAttempt& held,
                 std::vector<Duration>& times) {
  if (held.attempt == nullptr) {  // It is being killed.
    times.insert(times.end(), held.slots * kOutcomes, Duration::zero());
    return;
  }
  const double slowdown = cluster.config.slowdown.At(held.attempt->locality);
  const Duration elapsed =
      Scale(cluster.now - held.attempt->start, 1 / slowdown);
  std::span<const Duration> alike =
      held.job->scheduling().durations.recent().LongerThan(elapsed);
  if (alike.empty()) alike = cluster.durations.LongerThan(elapsed);
  for (int i = 0; i < kOutcomes; ++i) {
    const Duration total =
        alike.empty() ? cluster.durations.ExpectedAfter(elapsed)
                      : alike[(2 * i + 1) * alike.size() / (2 * kOutcomes)];
    times.insert(times.end(), held.slots, Scale(total - elapsed, slowdown));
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

Duration ExpectedWait(const Round& round, const JobInProgress& job,
                      std::span<const HostMaps* const> hosts, size_t replicas) {
  const Cluster& cluster = round.cluster();
  std::vector<Duration> times;
  double maps_waiting = 0;
  for (const HostMaps* maps : hosts) {
    if (Round::Avoids(job, maps->host)) continue;
    for (const Worker* worker : cluster.workers.host(maps->host).workers) {
      if (!worker->accepting || !worker->CouldRun(job)) continue;
      times.insert(times.end(), worker->offered_slots * kOutcomes,
                   Duration::zero());
      for (const HeldAttempt& held : worker->attempts) {
        if (held.slots > 0) AddEndTimes(cluster, held, times);
      }
    }
    maps_waiting += maps->count / static_cast<double>(replicas);
  }
  if (times.empty()) return Duration::max();

  const double slots_wanted = maps_waiting * job.settings().slots_per_map;
  const auto rank =
      static_cast<size_t>(std::max(0.0, (slots_wanted - 0.3) * kOutcomes));
  const auto nth = times.begin() + static_cast<ptrdiff_t>(rank % times.size());
  std::ranges::nth_element(times, nth);
  const auto waves = static_cast<int64_t>(rank / times.size());
  return *nth + waves * ExpectedDuration(cluster, job);
}

}  // namespace jobtracker
