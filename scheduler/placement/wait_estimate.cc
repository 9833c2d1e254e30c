#include "scheduler/placement/wait_estimate.h"

#include <algorithm>
#include <vector>

#include "scheduler/cluster/eligibility.h"

namespace jobtracker {
namespace {

// When a slot comes free is uncertain, and the first of many comes much sooner
// than their average. So each slot is represented by this many equally likely
// times, and the times of all slots are pooled.
constexpr int kOutcomes = 8;
constexpr int kUsualSlotsPerHost = 16;

// Adds, for each of the attempt's map slots, the times from now at which it may
// come free.
void AddEndTimes(const Cluster& cluster, const HeldAttempt& held,
                 std::vector<Duration>& times) {
  const int64_t slots = held.resources[Resource::kMapSlots];
  if (slots == 0) return;
  if (held.is_orphan()) {  // It is being killed.
    times.insert(times.end(), slots * kOutcomes, Duration::zero());
    return;
  }
  const double slowdown = cluster.config().slowdown.At(held.attempt->locality);
  const Duration elapsed =
      Scale(cluster.now() - held.attempt->start, 1 / slowdown);
  std::span<const Duration> alike =
      held.stage->durations().recent().LongerThan(elapsed);
  if (alike.empty()) alike = cluster.durations().LongerThan(elapsed);
  for (int i = 0; i < kOutcomes; ++i) {
    const Duration total =
        alike.empty() ? cluster.durations().ExpectedAfter(elapsed)
                      : alike[(2 * i + 1) * alike.size() / (2 * kOutcomes)];
    const Duration left = Scale(total - elapsed, slowdown);
    for (int64_t slot = 0; slot < slots; ++slot) times.push_back(left);
  }
}

}  // namespace

Duration ExpectedDuration(const Cluster& cluster, const ScheduledStage& stage) {
  if (stage.durations().count() > 0) return stage.durations().Mean();
  // Its first maps have run this long, at least, without finishing.
  const AttemptLog::AttemptSet& live = stage.job().attempts().live();
  return cluster.durations().ExpectedAfter(
      live.empty() ? Duration::zero() : cluster.now() - live.At(0).start);
}

Duration ExpectedWait(const Cluster& cluster, const ScheduledStage& stage,
                      std::span<const HostTasks* const> hosts,
                      size_t replicas) {
  std::vector<Duration> times;
  times.reserve(hosts.size() * kUsualSlotsPerHost * kOutcomes);
  double maps_waiting = 0;
  for (const HostTasks* tasks : hosts) {
    if (stage.owner().health().Avoids(tasks->host())) continue;
    for (const Worker* worker : cluster.workers().host(tasks->host()).workers) {
      if (!worker->accepting() || !IsCapable(*worker, stage)) continue;
      times.insert(times.end(),
                   worker->available()[Resource::kMapSlots] * kOutcomes,
                   Duration::zero());
      for (const HeldAttempt& held : worker->attempts()) {
        AddEndTimes(cluster, held, times);
      }
    }
    maps_waiting += tasks->count() / static_cast<double>(replicas);
  }
  if (times.empty()) return Duration::max();

  // The last map starts when the nth slot comes free. If it needs more slots
  // than there are, each is used several times, a map's duration apart.
  const double slots_wanted =
      maps_waiting * static_cast<double>(stage.stage().slots_per_task());
  const auto rank =
      static_cast<size_t>(std::max(0.0, (slots_wanted - 0.3) * kOutcomes));
  const auto nth = times.begin() + static_cast<ptrdiff_t>(rank % times.size());
  std::ranges::nth_element(times, nth);
  const auto waves = static_cast<int64_t>(rank / times.size());
  return *nth + waves * ExpectedDuration(cluster, stage);
}

}  // namespace jobtracker
