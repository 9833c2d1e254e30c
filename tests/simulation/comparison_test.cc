// `planned` against its peers, in simulated time. It is told no costs.

#include <cmath>
#include <functional>

#include "absl/strings/str_cat.h"
#include "tests/simulation/dice.h"
#include "tests/simulation/workloads.h"
#include "tests/support/testing.h"

namespace jobtracker::sim {
namespace {

// `planned` over the best peer, on draws that the manual's figures do not use.
struct Ratios {
  double mean_job_time = 0;
  double longest_job_time = 0;
};

Ratios RatiosOn(const std::function<Scenario(uint64_t)>& draw) {
  constexpr int kDraws = 3;
  Ratios ratios;
  for (int i = 0; i < kDraws; ++i) {
    const Contest contest = Compare(draw(1001 + i));
    ratios.mean_job_time += ToSeconds(contest.planned.mean_job_time) /
                            ToSeconds(contest.best_peer.mean_job_time) / kDraws;
    ratios.longest_job_time += ToSeconds(contest.planned.longest_job_time) /
                               ToSeconds(contest.best_peer.longest_job_time) /
                               kDraws;
  }
  return ratios;
}

// The mean job time's ratio, once `change` has been made to each draw.
double RatioOn(Scenario (*draw)(uint64_t),
               const std::function<void(Scenario&)>& change) {
  return RatiosOn([&](uint64_t seed) {
           Scenario scenario = draw(seed);
           change(scenario);
           return scenario;
         })
      .mean_job_time;
}

class WorkloadTest : public ::testing::TestWithParam<Workload> {};

TEST_P(WorkloadTest, MeetsItsTarget) {
  SCOPED_TRACE(GetParam().name);
  const Ratios ratios = RatiosOn(GetParam().draw);
  EXPECT_LE(ratios.mean_job_time, GetParam().target);
  EXPECT_LE(ratios.longest_job_time, 1.15);
}

INSTANTIATE_TEST_SUITE_P(All, WorkloadTest,
                         ::testing::ValuesIn(Workloads().begin(),
                                             Workloads().end()));

TEST(Planned, LosesNothingToLengthsThatSayNothing) {
  EXPECT_LE(RatioOn(OneWave,
                    [](Scenario& scenario) {
                      Dice dice(1);
                      for (Scenario::Job& job : scenario.jobs) {
                        for (Scenario::Split& split : job.splits) {
                          split.length = std::llround(dice.LogNormal(1e7, 1));
                        }
                      }
                    }),
            0.72);
}

TEST(Planned, IsNotMisledByASlowHost) {
  // That host holds little data, so most of its maps are remote.
  EXPECT_LE(
      RatioOn(CrowdedCpu,
              [](Scenario& scenario) { scenario.hosts[1].slow_factor = 3; }),
      1.03);
}

TEST(Planned, FindsOutThatRemoteReadsHaveBecomeCheap) {
  // The best peer suits one half of the jobs at most.
  EXPECT_LE(RatioOn(StreamIo,
                    [](Scenario& scenario) {
                      for (size_t i = scenario.jobs.size() / 2;
                           i < scenario.jobs.size(); ++i) {
                        scenario.jobs[i].slowdown = {1, 1};
                      }
                    }),
            1);
}

TEST(Planned, OvercomesAFirstBeliefThatIsFarTooHigh) {
  EXPECT_LE(
      RatioOn(CrowdedCpu,
              [](Scenario& scenario) { scenario.config.slowdown = {10, 20}; }),
      1.15);
}

// Jobs of 24 maps of 20 seconds, one at a time, whose data is on two of ten
// hosts. Such a job takes about a minute if it waits for those.
Scenario JobsOnTwoHosts(int jobs, double slowdown) {
  Scenario scenario;
  for (int i = 0; i < 10; ++i) {
    scenario.hosts.push_back({absl::StrCat("h", i), "", 4});
  }
  Dice dice(1);
  for (int i = 0; i < jobs; ++i) {
    Scenario::Job& job = scenario.jobs.emplace_back();
    job.settings.program = "p";
    job.submit = Time(std::chrono::hours(i));
    job.slowdown = {slowdown, slowdown};
    for (int map = 0; map < 24; ++map) {
      job.splits.push_back({Duration(std::llround(dice.LogNormal(20'000, 0.1))),
                            {absl::StrCat("h", map % 2)},
                            1 << 27});
    }
  }
  return scenario;
}

double SecondsOfLastJob(const Scenario& scenario) {
  return ToSeconds(Must(Simulate(scenario)).jobs.back().time);
}

TEST(Planned, GetsOverOneJobWhoseRemoteReadsWereVerySlow) {
  Scenario scenario = JobsOnTwoHosts(25, 1);
  scenario.jobs.front().slowdown = {15, 15};
  EXPECT_LT(SecondsOfLastJob(scenario), 30);

  for (size_t i = 0; i < scenario.jobs.size(); ++i) {
    scenario.jobs[i].settings.program = absl::StrCat("only once ", i);
  }
  EXPECT_LT(SecondsOfLastJob(scenario), 30);
}

TEST(Planned, DoesNotWaitOutASlowHostThatHoldsData) {
  Scenario scenario = JobsOnTwoHosts(5, 4);
  scenario.hosts[0].slow_factor = 5;  // Its three waves would take 300 seconds.
  EXPECT_LT(SecondsOfLastJob(scenario), 170);
}

TEST(Planned, KeepsNoSlotIdleForMapsThatOnlySeemShort) {
  Scenario scenario = JobsOnTwoHosts(1, 1.5);
  scenario.jobs[0].splits.resize(40, scenario.jobs[0].splits[0]);
  for (size_t i = 24; i < 40; ++i) scenario.jobs[0].splits[i].length = 1000;
  EXPECT_LT(SecondsOfLastJob(scenario), 50);
}

}  // namespace
}  // namespace jobtracker::sim
