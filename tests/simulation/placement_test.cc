// What queues and speculation achieve, in simulated time.

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "scheduler/sim/invariants.h"
#include "tests/simulation/dice.h"
#include "tests/simulation/workloads.h"
#include "tests/support/testing.h"

namespace jobtracker::sim {
namespace {

using std::chrono::seconds;

double Ratio(Duration a, Duration b) { return ToSeconds(a) / ToSeconds(b); }

Scenario Hosts(int count, int slots) {
  Scenario scenario;
  scenario.config.speculation_cap = 0;
  for (int i = 0; i < count; ++i)
    scenario.hosts.push_back({absl::StrCat("h", i), "/r", slots});
  return scenario;
}

// Each map lasts from half to one and a half times `duration`, on a random
// host.
Scenario::Job& AddJob(Scenario& scenario, const std::string& queue, int maps,
                      Duration duration, Duration submit = {}) {
  Dice dice(scenario.jobs.size());
  Scenario::Job& job = scenario.jobs.emplace_back();
  job.settings.queue = queue;
  job.submit = Time(submit);
  for (int i = 0; i < maps; ++i) {
    job.splits.push_back(
        {Scale(duration, 0.5 + dice.Fraction()),
         {scenario.hosts[dice.Below(scenario.hosts.size())].name}});
  }
  return job;
}

// Slot-seconds of one job up to `until`.
double SlotTime(const Scenario& scenario, const Outcome& outcome, size_t job,
                Time until) {
  double total = 0;
  for (const SimulatedAttempt& attempt : outcome.attempts) {
    if (attempt.job != job || attempt.start >= until) continue;
    total += ToSeconds(std::min(attempt.end, until) - attempt.start);
  }
  return total * scenario.jobs[job].settings.slots_per_map;
}

int64_t RunningAt(const Outcome& outcome, size_t job, Time time) {
  return std::ranges::count_if(
      outcome.attempts, [&](const SimulatedAttempt& attempt) {
        return attempt.job == job && attempt.start <= time &&
               time < attempt.end;
      });
}

TEST(Speculation, CutsJobTimesOnSlowHostsWithinItsCap) {
  Scenario scenario = OneWave(1);
  for (const int host : {3, 41, 77}) scenario.hosts[host].slow_factor = 5;
  const Summary without = sim::Run(scenario);
  scenario.config.speculation_cap = 0.1;
  EXPECT_LE(Ratio(sim::Run(scenario).mean_job_time, without.mean_job_time),
            0.7);

  scenario.config.speculation_cap = 0.01;
  int64_t most = 0;
  Must(Simulate(scenario, [&most](const Cluster& cluster) {
    most = std::max(most, cluster.speculative()[Resource::kMapSlots]);
    return absl::OkStatus();
  }));
  EXPECT_EQ(most, 4);

  for (Scenario::Job& job : scenario.jobs) job.settings.speculate_maps = false;
  EXPECT_EQ(sim::Run(scenario).mean_job_time, without.mean_job_time);
}

TEST(Speculation, WastesNothingOnAnEvenCluster) {
  Scenario scenario = OneWave(1);
  scenario.config.speculation_cap = 0.1;
  EXPECT_EQ(sim::Run(scenario).wasted, 0);
}

TEST(Queues, SlotTimeFollowsWeights) {
  struct Case {
    int hosts;
    double weight;
    int slots_per_map;
  };
  for (const Case& example :
       {Case{1, 2, 1}, {1, 1.5, 1}, {10, 3, 1}, {25, 1, 1}, {10, 2, 2}}) {
    SCOPED_TRACE(
        absl::StrCat(example.hosts, " hosts, weight ", example.weight));
    Scenario scenario = Hosts(example.hosts, 4);
    scenario.config.queues = {{"a", {.weight = example.weight}}, {"b", {}}};
    AddJob(scenario, "a", 400 * example.hosts, seconds(10))
        .settings.slots_per_map = example.slots_per_map;
    AddJob(scenario, "b", 600 * example.hosts, seconds(7));
    const Outcome outcome = Must(Simulate(scenario));
    const Time until(seconds(1000));
    EXPECT_NEAR(SlotTime(scenario, outcome, 0, until) /
                    SlotTime(scenario, outcome, 1, until),
                example.weight, 0.05 * example.weight);
  }
}

TEST(Queues, PriorityIsAJobsWeight) {
  Scenario scenario = Hosts(15, 4);
  AddJob(scenario, "default", 5000, seconds(10));
  AddJob(scenario, "default", 5000, seconds(10)).settings.priority =
      Priority::kHigh;
  const Outcome outcome = Must(Simulate(scenario));
  const Time until(seconds(500));
  EXPECT_NEAR(SlotTime(scenario, outcome, 1, until) /
                  SlotTime(scenario, outcome, 0, until),
              2, 0.1);
}

TEST(Queues, AStarvedQueueHasItsMinimumByItsTimeout) {
  for (const int slots_per_map : {1, 3}) {
    Scenario scenario = Hosts(10, 4);
    scenario.config.queues = {
        {"hog", {}}, {"b", {.min_slots = 12, .preempt_after = seconds(30)}}};
    AddJob(scenario, "hog", 60, seconds(3600));
    AddJob(scenario, "b", 50, seconds(600), seconds(100))
        .settings.slots_per_map = slots_per_map;
    const Outcome outcome = Must(Simulate(scenario, CheckInvariants));
    EXPECT_EQ(RunningAt(outcome, 1, Time(seconds(129))), 0);
    EXPECT_EQ(RunningAt(outcome, 1, Time(seconds(130))) * slots_per_map, 12);
    EXPECT_EQ(RunningAt(outcome, 0, Time(seconds(130))), 28);
    EXPECT_EQ(outcome.jobs[0].state, JobState::kSucceeded);
  }
}

TEST(Queues, NeverPassTheirLimit) {
  Scenario scenario = Hosts(10, 4);
  scenario.config.queues = {{"a", {.max_slots = 7}}};
  AddJob(scenario, "a", 100, seconds(10));
  AddJob(scenario, "a", 100, seconds(10)).settings.slots_per_map = 3;
  int64_t most = 0;
  Must(Simulate(scenario, [&most](const Cluster& cluster) {
    for (const Queue& queue : cluster.queues().all())
      most = std::max(most, queue.usage().held()[Resource::kMapSlots]);
    return absl::OkStatus();
  }));
  EXPECT_EQ(most, 7);
}

TEST(Simulator, RefusesAJobThatCanNeverRun) {
  Scenario scenario = Hosts(2, 4);
  AddJob(scenario, "default", 1, seconds(1)).settings.slots_per_map = 5;
  EXPECT_THAT(ErrorOf(Simulate(scenario)),
              ::testing::HasSubstr("can never end"));
}

}  // namespace
}  // namespace jobtracker::sim
