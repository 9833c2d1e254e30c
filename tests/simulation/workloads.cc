#include "tests/simulation/workloads.h"

#include <algorithm>
#include <array>
#include <stdexcept>

#include "absl/strings/str_cat.h"
#include "tests/simulation/dice.h"

namespace jobtracker::sim {
namespace {

constexpr int kHostsPerRack = 20;
constexpr double kTaskMillis = 20'000;

class Builder {
 public:
  Builder(uint64_t seed, int hosts, int slots,
          int holders_per_rack = kHostsPerRack)
      : dice(seed), holders_per_rack_(holders_per_rack) {
    scenario.config.speculation_cap = 0;
    for (int i = 0; i < hosts; ++i) {
      scenario.hosts.push_back(
          {absl::StrCat("h", i), absl::StrCat("/r", i / kHostsPerRack), slots});
    }
  }

  void AddJob(double submit_millis, int maps, double median_millis,
              double sigma) {
    Scenario::Job& job = scenario.jobs.emplace_back();
    job.settings.name = absl::StrCat("j", scenario.jobs.size());
    job.submit = FromMillis(static_cast<int64_t>(submit_millis));
    for (int i = 0; i < maps; ++i) {
      job.splits.push_back(
          {Duration(static_cast<int64_t>(dice.LogNormal(median_millis, sigma))),
           Replicas()});
    }
  }

  Dice dice;
  Scenario scenario;

 private:
  // As HDFS places them: one anywhere, and two in one other rack.
  std::vector<std::string> Replicas() {
    const int racks = static_cast<int>(scenario.hosts.size()) / kHostsPerRack;
    const int rack = dice.Below(racks);
    const int other_rack = (rack + dice.Between(1, racks - 1)) % racks;
    const int first = dice.Below(holders_per_rack_);
    const int second = dice.Below(holders_per_rack_);
    const int third =
        (second + dice.Between(1, holders_per_rack_ - 1)) % holders_per_rack_;
    return {absl::StrCat("h", rack * kHostsPerRack + first),
            absl::StrCat("h", other_rack * kHostsPerRack + second),
            absl::StrCat("h", other_rack * kHostsPerRack + third)};
  }

  // The other hosts are new, and hold no data.
  const int holders_per_rack_;
};

Scenario Expanded(uint64_t seed) {
  Builder builder(seed, 100, 4, 16);
  for (int i = 0; i < 4; ++i)
    builder.AddJob(i * 400'000, 1900, kTaskMillis, 0.1);
  return builder.scenario;
}

Scenario SmallJobs(uint64_t seed) {
  Builder builder(seed, 100, 4);
  double now = 0;
  for (int i = 0; i < 1000; ++i) {
    now += builder.dice.Exponential(573);
    const int maps = builder.dice.OneOf(
        {1, 1, 1, 1, 1, 1, 1, 2, 2, 2, 4, 4, 4, 10, 10, 10, 25, 25, 25, 60});
    builder.AddJob(now, maps, kTaskMillis, 0.1);
  }
  return builder.scenario;
}

Scenario Mixed(uint64_t seed) {
  Builder builder(seed, 60, 6);
  double now = 0;
  for (int i = 0; i < 300; ++i) {
    now += builder.dice.Exponential(4100);
    const int maps =
        builder.dice.OneOf({1, 1,  1,  1,  1,  1,  1,  1,   2,   2,
                            2, 10, 10, 10, 40, 40, 40, 100, 100, 400});
    builder.AddJob(now, maps, builder.dice.LogNormal(kTaskMillis, 0.8), 0.4);
  }
  return builder.scenario;
}

Scenario HeavyTail(uint64_t seed) {
  Builder builder(seed, 100, 4);
  double now = 0;
  for (int i = 0; i < 600; ++i) {
    now += builder.dice.Exponential(1100);
    const double maps =
        builder.dice.Chance(0.93) ? 1 : builder.dice.LogNormal(120, 1.4);
    builder.AddJob(now, static_cast<int>(std::clamp(maps, 1.0, 1000.0)),
                   kTaskMillis, 0.1);
  }
  return builder.scenario;
}

}  // namespace

Scenario OneWave(uint64_t seed) {
  Builder builder(seed, 100, 4);
  for (int i = 0; i < 20; ++i)
    builder.AddJob(i * 120'000, 380, kTaskMillis, 0.05);
  return builder.scenario;
}

std::span<const Workload> Workloads() {
  static constexpr auto kWorkloads = std::to_array<Workload>({
      {"one-wave", OneWave, 0.75},
      {"expanded", Expanded, 0.97},
      {"small-jobs", SmallJobs, 1.01},
      {"mixed", Mixed, 1.01},
      {"heavy-tail", HeavyTail, 1.01},
  });
  return kWorkloads;
}

Summary Run(const Scenario& scenario) {
  const absl::StatusOr<Outcome> outcome = Simulate(scenario);
  if (!outcome.ok()) throw std::runtime_error(outcome.status().ToString());
  return Summarize(scenario, *outcome);
}

Comparison Compare(Scenario scenario) {
  Comparison comparison = {.planned = Run(scenario)};
  scenario.config.policy = "greedy";
  comparison.greedy = Run(scenario);
  scenario.config.policy = "delay";
  comparison.best_delay.mean_job_time = Duration::max();
  for (const int seconds : {1, 3, 10}) {
    scenario.config.locality_delay = std::chrono::seconds(seconds);
    const Summary delay = Run(scenario);
    if (delay.mean_job_time < comparison.best_delay.mean_job_time)
      comparison.best_delay = delay;
  }
  return comparison;
}

}  // namespace jobtracker::sim
