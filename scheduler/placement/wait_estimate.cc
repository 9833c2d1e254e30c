#include "scheduler/placement/wait_estimate.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <tuple>
#include <utility>
#include <vector>

#include "scheduler/cluster/eligibility.h"
#include "scheduler/cluster/prefetch.h"

namespace jobtracker {
namespace {

// When a slot comes free is uncertain, and the first of many comes much sooner
// than their average. So each slot is represented by this many equally likely
// times, and the times of all slots are pooled.
constexpr int kOutcomes = 8;
constexpr int kUsualSlotsPerHost = 16;
constexpr double kLateOnSlowHost = 1.5;

// How many of the pooled times `room` on the worker stands for, which is
// kOutcomes for each slot. If the stage's tasks use up another resource there
// before the slots, then that counts instead, in as many slots as it keeps
// busy.
size_t WeightOf(const Resources& room, const Worker& worker,
                const ScheduledStage& stage) {
  const int64_t slots = room[Resource::kMapSlots];
  if (!stage.need().has_shared()) return slots * kOutcomes;
  const Resources shared = stage.need().Shared();
  const auto per_task = static_cast<double>(stage.stage().slots_per_task());
  const bool is_bound_by_slots = worker.capacity().TimesCovering(shared) >
                                 worker.capacity().TimesCovering(stage.need());
  if (is_bound_by_slots || slots == 0) return slots * kOutcomes;
  return std::lround(room.TimesCovering(shared) * per_task * kOutcomes);
}

// When running maps may end. Those of one wave over whole blocks are all alike,
// so it works that out again only for a map that differs from the last.
class EndTimes {
 public:
  // `forecast` is that of `stage`.
  EndTimes(const Cluster& cluster, const ScheduledStage& stage,
           const Forecast& forecast)
      : cluster_(cluster), stage_(stage), forecast_(forecast) {}

  // Adds `weight` times from now at which the map's room may come free. Returns
  // how many times as long as expected it has run.
  double Add(const HeldAttempt& held, size_t weight,
             std::vector<Duration>& times) {
    Consider(held);
    for (; weight >= kOutcomes; weight -= kOutcomes) {
      times.insert(times.end(), outcomes_.begin(), outcomes_.end());
    }
    for (size_t i = 0; i < weight; ++i) {
      times.push_back(outcomes_[(2 * i + 1) * kOutcomes / (2 * weight)]);
    }
    return lateness_;
  }

 private:
  void Consider(const HeldAttempt& held) {
    const Attempt& attempt = *held.attempt;
    const double length = held.stage->task(attempt.id.task.index).length();
    const std::tuple map(held.stage, length, attempt.locality, attempt.start);
    if (std::exchange(last_map_, map) == map) return;
    const Forecast forecast =
        held.stage == &stage_ ? forecast_ : cluster_.ForecastFor(*held.stage);
    const Duration expected = forecast.Expected(length, attempt.locality);
    const Duration elapsed = cluster_.now() - attempt.start;
    forecast.FillRemaining(expected, elapsed, outcomes_);
    lateness_ = ToSeconds(elapsed) / ToSeconds(expected);
  }

  const Cluster& cluster_;
  const ScheduledStage& stage_;
  const Forecast& forecast_;
  std::tuple<ScheduledStage*, double, Locality, Time> last_map_;
  std::array<Duration, kOutcomes> outcomes_;
  double lateness_ = 0;
};

}  // namespace

Waits ExpectedWaits(const Cluster& cluster, const ScheduledStage& stage,
                    const Forecast& forecast,
                    std::span<const HostTasks* const> hosts, size_t replicas) {
  std::vector<Duration> times;
  times.reserve(hosts.size() * kUsualSlotsPerHost * kOutcomes);
  EndTimes end_times(cluster, stage, forecast);
  double maps = 0;
  double length = 0;
  int running = 0;
  double least_lateness = HUGE_VAL;
  for (const HostTasks* tasks : hosts) {
    if (stage.owner().health().Avoids(tasks->host())) continue;
    for (const Worker* worker : cluster.workers().host(tasks->host()).workers) {
      if (!worker->accepting() || !IsCapable(*worker, stage)) continue;
      PrefetchAttempts(*worker);
      times.insert(times.end(), WeightOf(worker->available(), *worker, stage),
                   Duration::zero());
      for (const HeldAttempt& held : worker->attempts()) {
        const size_t weight = WeightOf(held.resources, *worker, stage);
        if (weight == 0) continue;
        if (held.is_orphan()) {  // It is being killed.
          times.insert(times.end(), weight, Duration::zero());
          continue;
        }
        const double lateness = end_times.Add(held, weight, times);
        ++running;
        least_lateness = std::min(least_lateness, lateness);
      }
    }
    maps += tasks->count();
    length += tasks->length();
  }
  if (times.empty()) return {Duration::max(), Duration::max()};

  // If several maps run there and all are late, the hosts are slow. The waiting
  // maps would be too, which costs them as much as a longer wait.
  const Duration usual = forecast.Expected(length / std::max(1.0, maps));
  const Duration mean = running >= 2 && least_lateness > kLateOnSlowHost
                            ? FromForecast(ToSeconds(usual) * least_lateness)
                            : usual;
  // The nth map starts when the nth slot comes free. If it needs more slots
  // than there are, each is used several times, a map's duration apart.
  const auto start_of = [&](double place) {
    const double slots =
        place * static_cast<double>(stage.stage().slots_per_task());
    const auto rank =
        static_cast<size_t>(std::max(0.0, (slots - 0.3) * kOutcomes));
    const auto nth =
        times.begin() + static_cast<ptrdiff_t>(rank % times.size());
    std::ranges::nth_element(times, nth);
    return *nth + static_cast<int64_t>(rank / times.size()) * mean +
           (mean - usual);
  };
  const double waiting = maps / static_cast<double>(replicas);
  return {start_of(std::min(1.0, waiting)), start_of(waiting)};
}

}  // namespace jobtracker
