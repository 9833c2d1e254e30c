#ifndef SCHEDULER_SIM_SIMULATOR_H_
#define SCHEDULER_SIM_SIMULATOR_H_

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "scheduler/cluster/cluster.h"
#include "scheduler/sim/scenario.h"

namespace jobtracker::sim {

// Jobs and hosts are indexes into the scenario's lists.
struct SimulatedAttempt {
  size_t job = 0;
  TaskIndex split = 0;
  size_t host = 0;
  Time start;
  Time end;
  Locality locality = Locality::kNone;
  AttemptState state = AttemptState::kRunning;
  // Then `split` is the reduce's number.
  bool is_reduce = false;
  int64_t memory_limit = 0;
  bool is_out_of_memory = false;
};

struct SimulatedJob {
  Duration time{};  // From submission to end.
  JobState state = JobState::kPrep;
};

struct Outcome {
  std::vector<SimulatedJob> jobs;
  std::vector<SimulatedAttempt> attempts;  // By start.
};

// Runs the real scheduler on a simulated clock. It hears of every start and end
// at once, and never of a split's duration or a job's slowdown. `observe` sees
// the state after each instant, and an error from it ends the run. Fails if
// some job can never end.
absl::StatusOr<Outcome> Simulate(
    const Scenario& scenario,
    const std::function<absl::Status(const Cluster&)>& observe = nullptr);

struct Summary {
  Duration mean_job_time{};
  Duration median_job_time{};
  Duration longest_job_time{};
  // From the first submission to the last end.
  Duration makespan{};
  int failed_jobs = 0;
  // Shares of all map attempts.
  double node_local = 0;
  double rack_local = 0;
  double off_rack = 0;
  // Shares of all map slot time in the makespan: in use, and in use by attempts
  // that did not succeed.
  double utilization = 0;
  double wasted = 0;
  // The share in use of "memory" and of each named resource that hosts have.
  std::map<std::string, double> resource_utilization;
};

Summary Summarize(const Scenario& scenario, const Outcome& outcome);

}  // namespace jobtracker::sim

#endif  // SCHEDULER_SIM_SIMULATOR_H_
