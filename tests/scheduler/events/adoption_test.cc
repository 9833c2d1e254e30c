// A restarted tracker launches a step again, and only then hears of the attempt
// that the tracker before it launched.

#include <memory>
#include <utility>
#include <vector>

#include "scheduler/scheduler.h"
#include "splitmeta/split_writer.h"
#include "tests/support/testing.h"

namespace jobtracker {
namespace {

// The parameter is whether the job has a committer of its own.
class AdoptedCommit : public ::testing::TestWithParam<bool> {
 protected:
  static constexpr SessionId kSession = 1;
  static constexpr JobId kJob = {0, 1};

  AdoptedCommit() {
    scheduler.RestoreJob(Must(JobInProgress::Create(
        kJob, "",
        JobSettings{.queue = "default",
                    .has_output = true,
                    .own_committer = GetParam(),
                    .uuid = "u"},
        Must(ReadSplitMetaInfo(SplitWriter().Finish().meta_info, "")),
        JobPast::OfNewJob(1))));
    scheduler.AddWorker({.session = kSession,
                         .worker_id = "w",
                         .host = "w",
                         .map_slots = 2,
                         .fences_steps = true});
  }

  const JobInProgress& job() const {
    return *scheduler.cluster().FindJob(kJob);
  }

  // Returns the answer to a heartbeat, once all that it changed is stored.
  Orders Report(std::vector<AttemptReport> reports) {
    scheduler.OnHeartbeat({.session = kSession,
                           .sequence = ++sequence,
                           .reports = std::move(reports)});
    scheduler.Schedule();
    retired = scheduler.OnStored(scheduler.TakeChanges().batch);
    scheduler.Schedule();
    return OrdersFor(scheduler.cluster(), kSession);
  }

  Scheduler scheduler{SchedulerConfig(), /*epoch=*/2, Time()};
  int64_t sequence = 0;
  std::vector<std::unique_ptr<JobInProgress>> retired;
};

TEST_P(AdoptedCommit, SucceedsThoughItsRivalFindsTheOutputCleanedUp) {
  using enum AttemptState;
  const AttemptId adopted = {job().FindStage(StageKind::kCommit)->IdOf(0), 0};
  const Orders orders =
      Report({{.id = {job().FindStage(StageKind::kSetup)->IdOf(0), 0},
               .state = kSucceeded}});
  ASSERT_EQ(orders.launches.size(), 1);
  const AttemptId rival = orders.launches[0].id;
  ASSERT_EQ(rival.task, adopted.task);
  ASSERT_EQ(Report({{.id = adopted, .state = kCommitPending}}).commits.size(),
            1);

  const AttemptReport misses_output = {
      .id = rival, .state = kCommitPending, .output_missing = true};
  EXPECT_THAT(
      Report({{.id = adopted, .state = kCommitting}, misses_output}).kills,
      ::testing::IsEmpty());

  Report({{.id = adopted, .state = kSucceeded, .job_committed = true},
          misses_output});
  ASSERT_EQ(retired.size(), 1);
  EXPECT_EQ(retired[0]->lifecycle().state, JobState::kSucceeded);
}

INSTANTIATE_TEST_SUITE_P(Committers, AdoptedCommit, ::testing::Bool());

TEST(Adoption, AMapCommitsOnlyOnceTheSetUpIsKnownToHaveSucceeded) {
  constexpr JobId kJob = {0, 1};
  SplitWriter writer;
  writer.Add({.ranges = {{}}}, 1, std::vector<std::string>());
  Scheduler scheduler(SchedulerConfig(), /*epoch=*/2, Time());
  scheduler.RestoreJob(Must(JobInProgress::Create(
      kJob, "", JobSettings{.has_output = true},
      Must(ReadSplitMetaInfo(std::move(writer).Finish().meta_info, "")),
      JobPast::OfNewJob(1))));
  scheduler.AddWorker(
      {.session = 1, .worker_id = "w", .host = "w", .map_slots = 1});
  int64_t sequence = 0;
  const auto grants_after = [&](std::vector<AttemptReport> reports) {
    scheduler.OnHeartbeat({1, ++sequence, {}, std::move(reports)});
    scheduler.OnStored(scheduler.TakeChanges().batch);
    return OrdersFor(scheduler.cluster(), 1).commits.size();
  };
  const JobInProgress& job = *scheduler.cluster().FindJob(kJob);
  const AttemptReport map = {.id = {job.maps().IdOf(0), 0},
                             .state = AttemptState::kCommitPending};

  EXPECT_EQ(grants_after({map}), 0);
  grants_after({map,
                {.id = {job.FindStage(StageKind::kSetup)->IdOf(0), 0},
                 .state = AttemptState::kSucceeded}});
  EXPECT_EQ(grants_after({map}), 1);
}

TEST(Adoption, KeepsToTheRunningLimitAndKeepsFinishedWork) {
  constexpr JobId kJob = {0, 1};
  SplitWriter writer;
  for (int i = 0; i < 4; ++i) {
    writer.Add({.ranges = {{}}}, 1, std::vector<std::string>());
  }
  Scheduler scheduler(SchedulerConfig(), /*epoch=*/2, Time());
  scheduler.RestoreJob(Must(JobInProgress::Create(
      kJob, "", JobSettings{.max_running_maps = 2},
      Must(ReadSplitMetaInfo(std::move(writer).Finish().meta_info, "")),
      JobPast::OfNewJob(1))));
  scheduler.AddWorker(
      {.session = 1, .worker_id = "w", .host = "w", .map_slots = 4});
  const Stage& maps = scheduler.cluster().FindJob(kJob)->maps();
  scheduler.OnHeartbeat(
      {.session = 1,
       .sequence = 1,
       .reports = {
           {.id = {maps.IdOf(0), 0}, .state = AttemptState::kRunning},
           {.id = {maps.IdOf(1), 0}, .state = AttemptState::kRunning},
           {.id = {maps.IdOf(2), 0}, .state = AttemptState::kRunning},
           {.id = {maps.IdOf(3), 0}, .state = AttemptState::kSucceeded}}});
  scheduler.Schedule();

  const Orders orders = OrdersFor(scheduler.cluster(), 1);
  EXPECT_THAT(orders.kills, ::testing::ElementsAre(AttemptId{maps.IdOf(2), 0}));
  EXPECT_TRUE(orders.launches.empty());
  EXPECT_EQ(maps.Count(TaskState::kRunning), 2);
  EXPECT_EQ(maps.Count(TaskState::kSucceeded), 1);
}

}  // namespace
}  // namespace jobtracker
