#ifndef SCHEDULER_SIM_SCENARIO_H_
#define SCHEDULER_SIM_SCENARIO_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/time.h"
#include "scheduler/config.h"
#include "scheduler/types.h"

namespace jobtracker::sim {

// A cluster and a workload. docs/simulator.md describes the file.
struct Scenario {
  struct Host {
    std::string name;
    std::string rack;
    int map_slots = 0;  // With no slots at all, it only holds data.
    double slow_factor = 1;
    bool fails = false;  // Every attempt here fails, a tenth of the way in.
    Time dies = kNever;
    int reduce_slots = 0;
    Allotment offered;
    Labels labels;
  };
  struct Split {
    Duration duration;
    std::vector<std::string> locations;
    int64_t length = 0;
    // What its map really needs. The scheduler never sees it.
    int64_t peak_memory = 0;
  };
  struct Job {
    JobSettings settings;
    Time submit;
    std::vector<Split> splits;
    // How long each takes once it has all of the maps' output.
    std::vector<Duration> reduces;
    // What its remote reads really cost, if not what the scheduler is
    // configured with. The scheduler never sees it.
    std::optional<Slowdown> slowdown;
  };

  SchedulerConfig config;
  std::vector<Host> hosts;
  std::vector<Job> jobs;
};

absl::StatusOr<Scenario> ParseScenario(absl::string_view json);

}  // namespace jobtracker::sim

#endif  // SCHEDULER_SIM_SCENARIO_H_
