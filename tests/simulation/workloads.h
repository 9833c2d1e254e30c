// Random workloads for the simulator. A seed gives the same one everywhere.

#ifndef TESTS_SIMULATION_WORKLOADS_H_
#define TESTS_SIMULATION_WORKLOADS_H_

#include <cstdint>
#include <span>

#include "absl/strings/string_view.h"
#include "scheduler/sim/simulator.h"

namespace jobtracker::sim {

struct Workload {
  absl::string_view name;
  Scenario (*draw)(uint64_t seed);
  // The most that `planned`'s mean job time may be, over the best delay's.
  double target;
};

// docs/placement.md describes each.
std::span<const Workload> Workloads();
Scenario OneWave(uint64_t seed);

struct Comparison {
  Summary planned;
  Summary greedy;
  Summary best_delay;  // Of 1, 3 and 10 seconds, by mean job time.
};

Summary Run(const Scenario& scenario);
Comparison Compare(Scenario scenario);

}  // namespace jobtracker::sim

#endif  // TESTS_SIMULATION_WORKLOADS_H_
