#include "scheduler/time_left.h"

#include <algorithm>

namespace jobtracker {

std::optional<Duration> TimeLeftForMaps(const Cluster& cluster,
                                        const JobId& id) {
  const ScheduledStage& maps = cluster.jobs().at(id)->stage(StageKind::kMap);
  if (!maps.costs().has_timed_a_map()) return std::nullopt;
  const Forecast forecast = cluster.ForecastFor(maps);
  double slot_seconds = 0;
  double longest = 0;
  // Each running map stands for a slot, which gets through pending maps the
  // more slowly the further it is from their data.
  double slots = 0;
  for (const Attempt* attempt : maps.job().attempts().live()) {
    if (StageKindOf(attempt->id.task) != StageKind::kMap ||
        attempt->state != AttemptState::kRunning) {
      continue;
    }
    const double remaining = ToSeconds(forecast.Remaining(
        forecast.Expected(maps.task(attempt->id.task.index).length(),
                          attempt->locality),
        cluster.now() - attempt->start));
    const double speed = 1 / forecast.slowdown.At(attempt->locality);
    longest = std::max(longest, remaining);
    slot_seconds += remaining * speed;
    slots += speed;
  }
  if (slots == 0) return std::nullopt;
  slot_seconds += forecast.Seconds(maps.pending().length(),
                                   maps.stage().Count(TaskState::kPending));
  return std::max(FromForecast(std::max(longest, slot_seconds / slots)),
                  Duration(1));
}

}  // namespace jobtracker
