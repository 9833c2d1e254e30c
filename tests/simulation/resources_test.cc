// What the scheduler achieves with memory, units and labels, in simulated time.

#include <algorithm>
#include <numeric>
#include <ranges>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "scheduler/sim/invariants.h"
#include "scheduler/sim/simulator.h"
#include "tests/simulation/dice.h"
#include "tests/support/testing.h"

namespace jobtracker::sim {
namespace {

constexpr int64_t kGiB = 1 << 30;

// A job in a queue of its own.
struct Tenant {
  double weight;
  int gibibytes;
  int gpus = 0;
};

Scenario Machines(int count, int slots, int gibibytes, int gpus) {
  Scenario scenario;
  scenario.config.speculation_cap = 0;
  for (int i = 0; i < count; ++i) {
    scenario.hosts.push_back({.name = absl::StrCat("h", i),
                              .rack = absl::StrCat("/r", i % 2),
                              .map_slots = slots,
                              .reduce_slots = 2,
                              .offered = {gibibytes * kGiB, {{"gpu", gpus}}}});
  }
  return scenario;
}

// Each lasts from 10 to 30 seconds, and has three copies of its split.
void AddMaps(Scenario& scenario, int count, Dice& dice) {
  for (int i = 0; i < count; ++i) {
    Scenario::Split& split = scenario.jobs.back().splits.emplace_back();
    split.duration = Duration(dice.Between(10'000, 30'000));
    for (int copy = 0; copy < 3; ++copy) {
      split.locations.push_back(
          scenario.hosts[dice.Below(scenario.hosts.size())].name);
    }
  }
}

class MixedSizes : public ::testing::TestWithParam<std::vector<Tenant>> {};

TEST_P(MixedSizes, KeepTheScarcestResourceBusyAndTheWeights) {
  constexpr int kHosts = 8;
  constexpr int kGibibytes = 16;
  constexpr int kGpus = 8;
  // From when the first job's head start is over. Each job has maps waiting
  // until the end.
  constexpr Time kFrom(std::chrono::minutes(1));
  constexpr Time kUntil(std::chrono::minutes(10));
  const std::vector<Tenant>& tenants = GetParam();
  const auto share_of = [](const Tenant& tenant) {
    return std::max(1.0 * tenant.gibibytes / kGibibytes,
                    1.0 * tenant.gpus / kGpus) /
           kHosts;
  };
  Scenario scenario = Machines(kHosts, 16, kGibibytes, kGpus);
  Dice dice(1);
  double weights = 0;
  for (const Tenant& tenant : tenants) {
    const std::string queue = absl::StrCat("q", scenario.jobs.size());
    scenario.config.queues[queue].weight = tenant.weight;
    // The first has the cluster to itself for a moment.
    scenario.jobs.push_back(
        {.settings = {.queue = queue,
                      .per_map = {tenant.gibibytes * kGiB,
                                  {{"gpu", tenant.gpus}}},
                      .needs_enforcement = true},
         .submit = FromMillis(1000 * std::ssize(scenario.jobs))});
    AddMaps(scenario, static_cast<int>(30 / share_of(tenant)), dice);
    weights += tenant.weight;
  }
  const Outcome outcome = Must(Simulate(scenario));

  std::vector<double> shares(tenants.size());
  double attempts = 0;
  double local = 0;
  for (const SimulatedAttempt& attempt : outcome.attempts) {
    if (attempt.start >= kUntil || attempt.end <= kFrom) continue;
    shares[attempt.job] += share_of(tenants[attempt.job]) *
                           ToSeconds(std::min(attempt.end, kUntil) -
                                     std::max(attempt.start, kFrom)) /
                           ToSeconds(kUntil - kFrom);
    ++attempts;
    if (attempt.locality == Locality::kNodeLocal) ++local;
  }
  const double busy = std::reduce(shares.begin(), shares.end());
  EXPECT_GE(busy, 0.9);
  EXPECT_GE(local / attempts, 0.95);
  for (size_t i = 0; i < tenants.size(); ++i) {
    EXPECT_NEAR(shares[i] / busy / (tenants[i].weight / weights), 1, 0.1)
        << "queue " << i;
  }
}

INSTANTIATE_TEST_SUITE_P(
    Resources, MixedSizes,
    ::testing::Values(std::vector<Tenant>{{1, 1}, {1, 3}, {1, 6}},
                      std::vector<Tenant>{{1, 1}, {2, 8}},
                      std::vector<Tenant>{{3, 1}, {1, 16}},
                      std::vector<Tenant>{{1, 2}, {2, 5}, {3, 7}},
                      std::vector<Tenant>{{1, 1, 1}, {1, 1, 2}, {2, 1, 4}}));

// Any of its tasks fits on the first host.
Scenario AnyWorkload(Dice& dice) {
  Scenario scenario = Machines(dice.Between(1, 5), dice.Between(2, 6), 8, 2);
  scenario.config.policy =
      dice.OneOf({"planned", "planned", "delay", "greedy"});
  scenario.config.speculation_cap = dice.OneOf({0.0, 0.2});
  scenario.config.queues = {
      {"owed", {.min_slots = 2, .preempt_after = std::chrono::seconds(5)}},
      {"also owed", {.min_slots = 1, .preempt_after = std::chrono::seconds(1)}},
      {"fifo", {.weight = 2, .order = JobOrder::kFifo}}};
  scenario.hosts[0].labels = {{"disk", "ssd"}};
  for (Scenario::Host& host : scenario.hosts | std::views::drop(1)) {
    host.offered = {dice.Between(1, 8) * kGiB, {{"gpu", dice.Below(3)}}};
    if (dice.Chance(0.2)) host.dies = FromMillis(dice.Below(200'000));
  }
  for (int jobs = dice.Between(1, 8); jobs > 0; --jobs) {
    Scenario::Job& job = scenario.jobs.emplace_back();
    job.submit = FromMillis(dice.Below(100'000));
    job.reduces.resize(dice.OneOf({0, 0, 1, 5}), std::chrono::seconds(10));
    job.settings = {
        .queue = dice.OneOf({"default", "owed", "also owed", "fifo"}),
        .slots_per_map = dice.OneOf({1, 1, 2}),
        .reduces = static_cast<int32_t>(job.reduces.size()),
        .per_map = {dice.Below(9) * kGiB, {{"gpu", dice.OneOf({0, 0, 1, 2})}}},
        .reduce_memory = dice.Below(9) * kGiB,
        .max_memory = 16 * kGiB,
        .labels = dice.Chance(0.2) ? scenario.hosts[0].labels : Labels(),
        .needs_enforcement = true};
    AddMaps(scenario, dice.Between(1, 20), dice);
    job.splits.back().peak_memory = dice.Below(9) * kGiB;
  }
  return scenario;
}

// By the simulator's own record of what ran, whatever the scheduler believed.
void ExpectNoHostOverfilled(const Scenario& scenario, const Outcome& outcome) {
  for (const SimulatedAttempt& starting : outcome.attempts) {
    const Scenario::Host& host = scenario.hosts[starting.host];
    Allotment left = host.offered;
    for (const SimulatedAttempt& other : outcome.attempts) {
      if (other.host != starting.host || other.start > starting.start ||
          other.end <= starting.start) {
        continue;
      }
      left.memory -= other.memory_limit;
      if (other.is_reduce) continue;
      left.units["gpu"] -=
          scenario.jobs[other.job].settings.per_map.units.at("gpu");
    }
    ASSERT_GE(left.memory, 0);
    ASSERT_GE(left.units["gpu"], 0);
    ASSERT_TRUE(std::ranges::includes(
        host.labels, scenario.jobs[starting.job].settings.labels));
  }
}

TEST(RandomWorkloads, OverfillNoWorkerAndEnd) {
  for (int seed = 0; seed < 300; ++seed) {
    SCOPED_TRACE(absl::StrCat("seed ", seed));
    Dice dice(seed);
    const Scenario scenario = AnyWorkload(dice);
    const absl::StatusOr<Outcome> outcome = Simulate(scenario, CheckInvariants);
    ASSERT_OK(outcome.status());
    ExpectNoHostOverfilled(scenario, *outcome);
    ASSERT_EQ(Summarize(scenario, *outcome).failed_jobs, 0);
  }
}

}  // namespace

}  // namespace jobtracker::sim
