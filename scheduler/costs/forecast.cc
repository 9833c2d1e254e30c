#include "scheduler/costs/forecast.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace jobtracker {

Duration FromForecast(double seconds) {
  constexpr double kYear = 3e7;
  return Duration(std::llround(1000 * std::clamp(seconds, 0.0, kYear)));
}

Duration Forecast::Expected(double length, Locality locality) const {
  return std::max(FromForecast(Seconds(length) * slowdown.At(locality)),
                  Duration(1));
}

// Times are taken to be log-logistic. That is close to log-normal, as measured
// task times are, and its quantiles have a closed form.
void Forecast::FillRemaining(Duration expected, Duration elapsed,
                             std::span<Duration> outcomes) const {
  const double so_far = ToSeconds(elapsed);
  const double median = ToSeconds(expected) * std::exp(-spread * spread / 2);
  const double scale = spread * std::numbers::sqrt3 / std::numbers::pi;
  // No ordinary map takes longer than this. The further past it one is, the
  // longer it is likely to go on.
  const double overdue = so_far - median * std::exp(3 * spread);
  const double odds_of_having_ended =
      overdue > 0 ? 0 : std::pow(so_far / median, 1 / scale);
  const auto count = static_cast<double>(outcomes.size());
  for (size_t i = 0; i < outcomes.size(); ++i) {
    const double later = 1 - (static_cast<double>(i) + 0.5) / count;
    outcomes[i] = FromForecast(
        overdue > 0
            ? std::max(overdue, so_far / 10)
            : median * std::pow((1 + odds_of_having_ended) / later - 1, scale) -
                  so_far);
  }
}

Duration Forecast::Remaining(Duration expected, Duration elapsed) const {
  Duration median;
  FillRemaining(expected, elapsed, {&median, 1});
  return median;
}

double MostByChance(double spread) {
  return std::exp(3 * std::max(spread, 0.1));
}

}  // namespace jobtracker
