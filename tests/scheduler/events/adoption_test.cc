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

}  // namespace
}  // namespace jobtracker
