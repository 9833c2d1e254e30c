#include "scheduler/costs/pace.h"

#include <algorithm>
#include <cmath>

#include "scheduler/costs/forecast.h"

namespace jobtracker {
namespace {

constexpr double kMapsRemembered = 128;
// How many maps the usual spread counts for.
constexpr double kWeightOfUsualSpread = 3;
constexpr double kLeastSpread = 0.03;
constexpr double kMostSpread = 1.5;
// By how much one job's length share may well differ from the usual one.
constexpr double kShareDeviation = 0.5;
// Even an empty map takes some time.
constexpr double kMostShare = 0.999;

}  // namespace

void Pace::Add(double length, double seconds, double weight,
               double usual_share) {
  const double known = total_weight;
  if (known > 0) {
    const double expected = Seconds(length, LengthShare(usual_share));
    // One map, as on a slow host, may be any amount off. It counts as no more
    // than unusual, and only many such move the line far.
    const double limit = MostByChance(Spread(Forecast().spread));
    const double error =
        std::log(std::clamp(seconds / expected, 1 / limit, limit));
    // Until the slope is known, a map of a new length is rightly a surprise.
    const double offset = length - mean_length;
    if (known >= 4 && offset * offset <= 9 * length_variance) {
      seconds = std::min(seconds, expected * limit);
    }
    squared_error +=
        (error * error - squared_error) * std::min(1.0, weight / known);
  }
  total_weight = std::min(known + weight, kMapsRemembered);
  const double gain = weight / total_weight;
  const double length_step = length - mean_length;
  const double seconds_step = seconds - mean_seconds;
  mean_length += gain * length_step;
  mean_seconds += gain * seconds_step;
  length_variance =
      (1 - gain) * (length_variance + gain * length_step * length_step);
  covariance = (1 - gain) * (covariance + gain * length_step * seconds_step);
}

// Ridge regression, with lengths and times relative to their means.
double Pace::LengthShare(double usual_share) const {
  if (mean_length < 1) return usual_share;
  const double noise = Spread(0.3) / kShareDeviation;
  const double doubt = noise * noise / total_weight;
  const double share =
      (covariance / (mean_length * mean_seconds) + doubt * usual_share) /
      (length_variance / (mean_length * mean_length) + doubt);
  return std::clamp(share, 0.0, kMostShare);
}

double Pace::Seconds(double length, double share) const {
  if (mean_length < 1) return mean_seconds;
  return mean_seconds * (1 - share + share * length / mean_length);
}

double Pace::Spread(double usual) const {
  const double errors = std::max(0.0, total_weight - 1);
  return std::clamp(std::sqrt((errors * squared_error +
                               kWeightOfUsualSpread * usual * usual) /
                              (errors + kWeightOfUsualSpread)),
                    kLeastSpread, kMostSpread);
}

}  // namespace jobtracker
