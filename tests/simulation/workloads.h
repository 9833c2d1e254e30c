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
  // The most that `planned`'s mean job time may be, over the best peer's.
  double target;
};

// docs/placement.md describes each.
std::span<const Workload> Workloads();
Scenario UnevenFiles(uint64_t seed);
Scenario CrowdedCpu(uint64_t seed);
Scenario CrowdedIo(uint64_t seed);
Scenario StreamCpu(uint64_t seed);
Scenario StreamIo(uint64_t seed);
Scenario OneWave(uint64_t seed);

struct Contest {
  Summary planned;
  Summary greedy;
  // Of greedy and of delays from 1 to 100 seconds, by mean job time.
  Summary best_peer;
};

Summary Run(const Scenario& scenario);
Contest Compare(Scenario scenario);

}  // namespace jobtracker::sim

#endif  // TESTS_SIMULATION_WORKLOADS_H_
