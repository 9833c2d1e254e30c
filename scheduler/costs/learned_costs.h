#ifndef SCHEDULER_COSTS_LEARNED_COSTS_H_
#define SCHEDULER_COSTS_LEARNED_COSTS_H_

#include <cstdint>

#include "scheduler/config.h"

namespace jobtracker {

// What the cost model holds about a job's maps, as users are shown it.
struct LearnedCosts {
  // How many attempts a figure rests on. Those of its program and of the
  // cluster include the job's own.
  struct Attempts {
    int64_t of_job = 0;
    int64_t of_program = 0;
    int64_t of_cluster = 0;
  };

  // As in Forecast.
  double fixed_seconds = 0;
  double seconds_per_byte = 0;
  Slowdown slowdown;

  Attempts time_attempts;
  Attempts rack_local_attempts;
  Attempts off_rack_attempts;
};

}  // namespace jobtracker

#endif  // SCHEDULER_COSTS_LEARNED_COSTS_H_
