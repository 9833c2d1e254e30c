#include "scheduler/costs/cost_model.h"

#include <array>
#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "tests/support/testing.h"

namespace jobtracker {
namespace {

using enum Locality;

constexpr double kBlock = 64 << 20;

class CostModelTest : public ::testing::Test {
 protected:
  JobCosts Open(const std::string& program = "") {
    return model_.Open(program, kBlock, FromMillis(++jobs_));
  }

  // Each on another host.
  void Finish(JobCosts& job, int maps, double seconds,
              Locality locality = kNodeLocal, double length = kBlock) {
    for (int i = 0; i < maps; ++i) {
      model_.Learn(job, {length, FromForecast(seconds), locality, ++hosts_});
    }
  }

  // Its maps take 10 seconds on their data.
  JobCosts RunJob(const std::string& program, double off_rack) {
    JobCosts job = Open(program);
    Finish(job, 20, 10);
    Finish(job, 10, 10 * off_rack, kOffRack);
    return job;
  }

  double OffRack(const JobCosts& job) const {
    return model_.ForecastFor(job).slowdown.off_rack;
  }
  double SecondsFor(const JobCosts& job, double blocks) const {
    return model_.ForecastFor(job).Seconds(blocks * kBlock);
  }

  CostModel model_;
  int jobs_ = 0;
  HostId hosts_ = 100;
};

TEST_F(CostModelTest, TheSettingsAreOnlyItsFirstBelief) {
  model_.SetFirstBelief({3, 7});
  EXPECT_EQ(OffRack(Open()), 7);
  EXPECT_NEAR(OffRack(RunJob("", 1.2)), 1.2, 0.05);
}

TEST_F(CostModelTest, LearnsAFixedTimeAndATimeForEachByte) {
  JobCosts job = Open();
  for (int i = 0; i < 30; ++i) {
    const double blocks = 1 + i % 5;
    Finish(job, 1, 4 + 3 * blocks, kNodeLocal, blocks * kBlock);
  }
  EXPECT_NEAR(SecondsFor(job, 0), 4, 0.5);
  EXPECT_NEAR(SecondsFor(job, 20), 64, 3);
}

TEST_F(CostModelTest, NoticesThatLengthsSayNothing) {
  JobCosts job = Open();
  for (int i = 0; i < 30; ++i) {
    Finish(job, 1, 10, kNodeLocal, (1 + i % 5) * kBlock);
  }
  EXPECT_NEAR(SecondsFor(job, 20), 10, 2);
}

TEST_F(CostModelTest, GoesByTheJobThenItsProgramThenTheCluster) {
  RunJob("scan", 5);
  RunJob("compute", 1);
  EXPECT_NEAR(OffRack(Open("scan")), 5, 0.3);
  EXPECT_NEAR(OffRack(Open("compute")), 1, 0.1);
  EXPECT_NEAR(OffRack(Open("new")), 3, 0.3);
  EXPECT_NEAR(SecondsFor(Open("scan"), 1), 10, 0.5);

  const JobCosts unusual = RunJob("scan", 4);
  EXPECT_NEAR(OffRack(unusual), 4, 0.15);
  const LearnedCosts::Attempts attempts =
      model_.Describe(unusual).off_rack_attempts;
  EXPECT_EQ(attempts.of_job, 10);
  EXPECT_EQ(attempts.of_program, 20);
  EXPECT_EQ(attempts.of_cluster, 30);
}

TEST_F(CostModelTest, OneSlowHostDoesNotPassForASlowNetwork) {
  JobCosts job = Open();
  Finish(job, 20, 10);
  Finish(job, 2, 11, kOffRack);
  for (int i = 0; i < 50; ++i) {
    model_.Learn(job, {kBlock, std::chrono::seconds(100), kOffRack, 1});
  }
  EXPECT_NEAR(OffRack(job), 1.1, 0.1);
  EXPECT_NEAR(SecondsFor(job, 1), 10, 1.5);
}

TEST_F(CostModelTest, FollowsACostThatChanges) {
  for (const auto& [before, after] : {std::pair(5.0, 1.0), {1.0, 5.0}}) {
    const std::string program = absl::StrCat(before);
    for (int i = 0; i < 20; ++i) RunJob(program, before);
    JobCosts job = Open(program);
    Finish(job, 3, 10 * after, kOffRack);
    EXPECT_NEAR(OffRack(Open(program)), after, 0.4);
  }
}

// As when the command also uses files that only its data's host has at hand.
TEST_F(CostModelTest, LearnsASlowdownThatMeasuredReadsDoNotExplain) {
  JobCosts job = Open();
  Finish(job, 20, 10);
  for (HostId host = 0; host < 10; ++host) {
    model_.Learn(job, {kBlock, std::chrono::seconds(50), kOffRack, host,
                       InputRead{1 << 26, Duration(1)}});
  }
  EXPECT_NEAR(OffRack(job), 5, 0.5);
}

TEST_F(CostModelTest, MeasuredReadsTellWhatANewProgramWouldLose) {
  JobCosts scan = Open("scan");
  Finish(scan, 5, 1);
  for (HostId host = 0; host < 5; ++host) {
    model_.Learn(scan, {kBlock, std::chrono::seconds(21), kOffRack, host,
                        InputRead{1 << 26, std::chrono::seconds(20)}});
  }
  EXPECT_NEAR(OffRack(Open("new")), 21, 1);
  JobCosts compute = Open("compute");
  Finish(compute, 1, 200);
  EXPECT_NEAR(OffRack(compute), 1.1, 0.01);
}

TEST_F(CostModelTest, AnOverdueAttemptCountsBeforeItEndsAndOnlyOnce) {
  JobCosts job = Open();
  Finish(job, 20, 10);
  const auto run_for = [&](int seconds) {
    model_.Learn(job, {kBlock, std::chrono::seconds(seconds), kOffRack, 1,
                       InputRead(), Observation::Status::kRunning});
  };
  run_for(15);
  EXPECT_EQ(OffRack(job), 2);
  for (int seconds = 16; seconds <= 100; ++seconds) run_for(seconds);
  EXPECT_GT(OffRack(job), 7);
  EXPECT_EQ(model_.Describe(job).off_rack_attempts.of_job, 1);
}

TEST_F(CostModelTest, TrialsGrowRarerWithEvidenceAndNeverStop) {
  JobCosts job = Open("scan");
  EXPECT_FALSE(model_.IsWorthATrial(job, /*loss=*/10, /*waiting=*/9));
  EXPECT_TRUE(model_.IsWorthATrial(job, 10, 11));
  Finish(job, 20, 10);
  Finish(job, 20, 50, kOffRack);
  EXPECT_FALSE(model_.IsWorthATrial(job, 10, 500));
  model_.NoteWait(job, std::chrono::seconds(1000));
  EXPECT_TRUE(model_.IsWorthATrial(Open("scan"), 10, 0));
  model_.NoteRemoteLaunch(job);
  EXPECT_FALSE(model_.IsWorthATrial(job, 10, 500));

  // A pleasant surprise is followed up at once.
  Finish(job, 1, 10, kOffRack);
  EXPECT_TRUE(model_.IsWorthATrial(job, 10, 11));
}

TEST_F(CostModelTest, ForgetsTheProgramThatHasNotRunForLongest) {
  for (size_t i = 0; i < CostModel::kMostPrograms; ++i) Open(absl::StrCat(i));
  Open("0");
  EXPECT_EQ(model_.ForgetOldProgram(), std::nullopt);
  Open("one more");
  EXPECT_EQ(model_.ForgetOldProgram(), "1");
  EXPECT_EQ(model_.ForgetOldProgram(), std::nullopt);
  EXPECT_EQ(model_.FindProgram("1"), nullptr);
}

TEST_F(CostModelTest, ForecastsStayInBoundsWhateverItIsTold) {
  JobCosts job = Open("wild");
  constexpr auto kAmounts = std::to_array({0.0, 1.0, 1e3, 1e9, 0x1p44});
  for (const Locality locality : {kOffRack, kNodeLocal, kRackLocal, kOffRack}) {
    for (const double length : kAmounts) {
      for (const double seconds : kAmounts) {
        model_.Learn(job,
                     {length, FromForecast(seconds), locality, ++hosts_,
                      InputRead{std::llround(length), FromForecast(length)}});
        const Forecast forecast = model_.ForecastFor(job);
        for (const double figure :
             {forecast.fixed_seconds, forecast.seconds_per_byte,
              forecast.slowdown.rack_local - 1, forecast.slowdown.off_rack - 1,
              forecast.spread}) {
          ASSERT_TRUE(std::isfinite(figure) && figure >= 0) << figure;
        }
      }
    }
  }
}

}  // namespace
}  // namespace jobtracker
