#ifndef SCHEDULER_COSTS_FORECAST_H_
#define SCHEDULER_COSTS_FORECAST_H_

#include <cstddef>
#include <span>

#include "base/time.h"
#include "scheduler/config.h"
#include "scheduler/types.h"

namespace jobtracker {

// What the cost model expects of one job's maps at present.
struct Forecast {
  // On its data, a map takes a fixed time, and a time for each byte.
  double fixed_seconds = 1;
  double seconds_per_byte = 0;
  // How far maps stray from that: the standard deviation of the logarithm of
  // their true time over their expected time.
  double spread = 0.5;
  Slowdown slowdown;

  // The time on their data of `maps` maps that have `length` bytes in all.
  double Seconds(double length, double maps = 1) const {
    return maps * fixed_seconds + length * seconds_per_byte;
  }
  // Of one map. At least a millisecond.
  Duration Expected(double length,
                    Locality locality = Locality::kNodeLocal) const;

  // Fills `outcomes` with equally likely times, in ascending order, that remain
  // for a map which was to take `expected` and has run for `elapsed`.
  void FillRemaining(Duration expected, Duration elapsed,
                     std::span<Duration> outcomes) const;
  // Their median.
  Duration Remaining(Duration expected, Duration elapsed) const;
};

// Clients may claim any length, so this gives a year at most. Then sums of
// expected times cannot overflow.
Duration FromForecast(double seconds);

// By what factor chance alone can make a map slower or quicker than expected.
double MostByChance(double spread);

}  // namespace jobtracker

#endif  // SCHEDULER_COSTS_FORECAST_H_
