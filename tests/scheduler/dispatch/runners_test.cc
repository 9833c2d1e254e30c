#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "scheduler/scheduler.h"
#include "scheduler/sim/invariants.h"
#include "splitmeta/split_writer.h"
#include "tests/support/testing.h"

namespace jobtracker {
namespace {

// The parameter is how many of the workers have joined when the job comes.
class RunnersTest : public ::testing::TestWithParam<int> {
 protected:
  void Join(SessionId session, std::vector<std::string> runners) {
    scheduler.AddWorker({.session = session,
                         .worker_id = absl::StrCat(session),
                         .host = absl::StrCat("host", session),
                         .map_slots = 1,
                         .runners = std::move(runners)});
    scheduler.OnHeartbeat({session, 1, {}, {}});
  }

  void SubmitJavaJob() {
    SplitWriter writer;
    for (int i = 0; i < 10; ++i) writer.Add({.ranges = {{}}}, 1, {});
    ASSERT_OK(scheduler.AddJob(Must(JobInProgress::Create(
        {0, 1}, "", {.queue = "default", .runner = "hadoop"},
        Must(ReadSplitMetaInfo(std::move(writer).Finish().meta_info, "")),
        JobPast::OfNewJob(1)))));
    scheduler.OnStored(scheduler.TakeChanges().batch);
  }

  size_t LaunchesOn(SessionId session) {
    return OrdersFor(scheduler.cluster(), session).launches.size();
  }

  Scheduler scheduler{{}, 1, Time()};
};

TEST_P(RunnersTest, AJobRunsOnJustTheWorkersThatHaveItsRunner) {
  if (GetParam() == 0) SubmitJavaJob();
  Join(1, {"command", "hadoop"});
  if (GetParam() == 1) SubmitJavaJob();
  Join(2, {"command"});
  if (GetParam() == 2) SubmitJavaJob();
  Join(3, {"hadoop"});
  scheduler.Schedule();
  EXPECT_EQ(LaunchesOn(1), 1);
  EXPECT_EQ(LaunchesOn(2), 0);
  EXPECT_EQ(LaunchesOn(3), 1);
  EXPECT_OK(CheckInvariants(scheduler.cluster()));
}

INSTANTIATE_TEST_SUITE_P(WheneverItCame, RunnersTest, ::testing::Range(0, 3));

}  // namespace
}  // namespace jobtracker
