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
constexpr double kBlockBytes = 64 << 20;

// What remote reads really cost. The scheduler is told neither.
constexpr Slowdown kCpuBound = {1.03, 1.06};
constexpr Slowdown kScan = {3, 5};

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

  // It runs one of the three programs that have this slowdown.
  Scenario::Job& AddUntoldJob(double submit_millis, const Slowdown& slowdown) {
    AddJob(submit_millis, 0, 0, 0);
    Scenario::Job& job = scenario.jobs.back();
    job.slowdown = slowdown;
    job.settings.program = absl::StrCat(slowdown.off_rack, "-", dice.Below(3));
    return job;
  }

  // Its time follows its length, give or take a tenth.
  Scenario::Split SplitOf(double blocks, std::vector<std::string> hosts) {
    const double millis = dice.LogNormal(blocks * kTaskMillis, 0.1);
    return {Duration(static_cast<int64_t>(millis)), std::move(hosts),
            static_cast<int64_t>(blocks * kBlockBytes)};
  }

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

  Dice dice;
  Scenario scenario;

 private:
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

Scenario Crowded(uint64_t seed, const Slowdown& slowdown) {
  Builder builder(seed, 40, 4);
  for (int i = 0; i < 8; ++i) {
    Scenario::Job& job = builder.AddUntoldJob(i * 900'000, slowdown);
    while (job.splits.size() < 500) {
      // Every fourth host holds six times as much as each of the others.
      const int host = builder.dice.Below(40);
      if (host % 4 != 0 && builder.dice.Below(6) != 0) continue;
      job.splits.push_back(builder.SplitOf(1, {absl::StrCat("h", host)}));
    }
  }
  return builder.scenario;
}

Scenario Stream(uint64_t seed, std::initializer_list<Slowdown> slowdowns) {
  Builder builder(seed, 40, 4);
  Dice& dice = builder.dice;
  double now = 0;
  for (int i = 0; i < 400; ++i) {
    // 19.35 maps to a job, on 160 slots that are 70% busy.
    now += dice.Exponential(19.35 * kTaskMillis / 160 / 0.7);
    Scenario::Job& job = builder.AddUntoldJob(now, dice.OneOf(slowdowns));
    const int maps = dice.OneOf(
        {1, 1, 1, 1, 1, 1, 1, 4, 4, 4, 4, 4, 10, 10, 10, 10, 40, 40, 40, 200});
    for (int map = 0; map < maps; ++map) {
      const double blocks = dice.LogNormal(0.955, 0.3);
      job.splits.push_back(
          builder.SplitOf(blocks, {absl::StrCat("h", dice.Below(40))}));
    }
  }
  return builder.scenario;
}

Scenario StreamBoth(uint64_t seed) { return Stream(seed, {kCpuBound, kScan}); }

Summary RunAs(Scenario& scenario, std::string policy) {
  scenario.config.policy = std::move(policy);
  return Run(scenario);
}

}  // namespace

Scenario UnevenFiles(uint64_t seed) {
  Builder builder(seed, 40, 4);
  for (int i = 0; i < 6; ++i) {
    Scenario::Job& job = builder.AddUntoldJob(i * 900'000, {});
    for (int map = 0; map < 1300; ++map) {
      const double blocks = std::min(8.0, builder.dice.LogNormal(0.6, 1));
      job.splits.push_back(builder.SplitOf(blocks, builder.Replicas()));
    }
  }
  return builder.scenario;
}

Scenario CrowdedCpu(uint64_t seed) { return Crowded(seed, kCpuBound); }
Scenario CrowdedIo(uint64_t seed) { return Crowded(seed, kScan); }
Scenario StreamCpu(uint64_t seed) { return Stream(seed, {kCpuBound}); }
Scenario StreamIo(uint64_t seed) { return Stream(seed, {kScan}); }

Scenario OneWave(uint64_t seed) {
  Builder builder(seed, 100, 4);
  for (int i = 0; i < 20; ++i)
    builder.AddJob(i * 120'000, 380, kTaskMillis, 0.05);
  return builder.scenario;
}

std::span<const Workload> Workloads() {
  static constexpr auto kWorkloads = std::to_array<Workload>({
      {"uneven-files", UnevenFiles, 1.03},
      {"crowded-cpu", CrowdedCpu, 1.03},
      {"crowded-io", CrowdedIo, 0.88},
      {"stream-cpu", StreamCpu, 1.05},
      {"stream-io", StreamIo, 1.04},
      {"stream-both", StreamBoth, 0.97},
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

Contest Compare(Scenario scenario) {
  Contest comparison = {.planned = RunAs(scenario, "planned"),
                        .greedy = RunAs(scenario, "greedy")};
  comparison.best_peer = comparison.greedy;
  for (const int seconds : {1, 3, 10, 30, 100}) {
    scenario.config.locality_delay = std::chrono::seconds(seconds);
    const Summary delay = RunAs(scenario, "delay");
    if (delay.mean_job_time < comparison.best_peer.mean_job_time)
      comparison.best_peer = delay;
  }
  return comparison;
}

}  // namespace jobtracker::sim
