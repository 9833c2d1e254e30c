#include <algorithm>
#include <deque>
#include <string>
#include <utility>
#include <vector>

#include "scheduler/scheduler.h"
#include "scheduler/sim/invariants.h"
#include "splitmeta/split_writer.h"
#include "tests/support/testing.h"

namespace jobtracker {
namespace {

// One worker with two slots, on the host "here".
class LaunchAheadTest : public ::testing::Test {
 protected:
  static constexpr SessionId kSession = 1;
  static constexpr size_t kSlots = 2;

  LaunchAheadTest() {
    scheduler.AddWorker({.session = kSession,
                         .worker_id = "w",
                         .host = "here",
                         .map_slots = kSlots,
                         .enforcement = Enforcement::kSampling,
                         .offered = {.memory = int64_t{1} << 40}});
  }

  void Submit(int number, int maps, const std::vector<std::string>& hosts = {},
              JobSettings settings = {.queue = "default"}) {
    SplitWriter writer;
    for (int i = 0; i < maps; ++i) writer.Add({.ranges = {{}}}, 1, hosts);
    ASSERT_OK(scheduler.AddJob(Must(JobInProgress::Create(
        {0, number}, "", std::move(settings),
        Must(ReadSplitMetaInfo(std::move(writer).Finish().meta_info, "")),
        JobPast::OfNewJob(1)))));
    scheduler.OnStored(scheduler.TakeChanges().batch);
  }

  // Each slot finishes a map, so many times. Returns the most maps that have
  // waited for a slot.
  size_t Work(int turns, AttemptState end = AttemptState::kSucceeded) {
    size_t most_waiting = 0;
    for (; turns > 0; --turns) {
      scheduler.SetTime(scheduler.cluster().now() + map_time);
      std::vector<AttemptReport> reports;
      for (const AttemptId& id : held) {
        const bool has_run = reports.size() < kSlots;
        reports.push_back({.id = id,
                           .state = has_run ? end : AttemptState::kRunning,
                           .slots = 1,
                           .elapsed = has_run ? map_time : Duration()});
      }
      for (size_t i = 0; i < kSlots && !held.empty(); ++i) held.pop_front();
      scheduler.OnHeartbeat({kSession,
                             ++sequence,
                             {.takes_launches_ahead = takes_launches_ahead},
                             std::move(reports)});
      scheduler.Schedule();
      for (const auto& launch :
           OrdersFor(scheduler.cluster(), kSession).launches) {
        EXPECT_EQ(launch.is_ahead, held.size() >= kSlots);
        held.push_back(launch.id);
      }
      scheduler.OnStored(scheduler.TakeChanges().batch);
      EXPECT_OK(CheckInvariants(scheduler.cluster()));
      most_waiting = std::max(most_waiting, waiting());
    }
    return most_waiting;
  }

  size_t waiting() const { return std::max(held.size(), kSlots) - kSlots; }
  const JobInProgress& job() const {
    return *scheduler.cluster().FindJob({0, 1});
  }

  Scheduler scheduler{SchedulerConfig(), /*epoch=*/1, Time()};
  Duration map_time{2};
  bool takes_launches_ahead = true;
  std::deque<AttemptId> held;
  int64_t sequence = 0;
};

TEST_F(LaunchAheadTest, BeginsOnceMapsHaveProvedShortAndEndsBeforeTheJob) {
  Submit(1, 400);
  EXPECT_EQ(Work(8), 0);
  EXPECT_EQ(Work(100), 32);
  while (job().maps().Count(TaskState::kPending) > 2) Work(1);
  EXPECT_EQ(waiting(), 0);
}

TEST_F(LaunchAheadTest, GoesByHowLongMapsRunAndNotByHowLongTheyWait) {
  map_time = Duration(10);
  Submit(1, 1000, {"here"});
  Work(200);
  EXPECT_GE(waiting(), 6);
  EXPECT_LE(Work(100), 8);
  for (const Attempt& attempt : job().attempts().all()) {
    if (!attempt.is_live()) {
      ASSERT_EQ(attempt.finish - attempt.start, map_time);
    }
  }
}

TEST_F(LaunchAheadTest, LeavesEachJobItsShareOfTheSlots) {
  Submit(1, 1000);
  ASSERT_EQ(Work(20), 32);
  Submit(2, 1000);
  Work(17);
  EXPECT_EQ(Work(50), 0);
  EXPECT_NE(held[0].task.job, held[1].task.job);
}

TEST_F(LaunchAheadTest, LetsARetryHaveASlot) {
  Submit(1, 1000);
  Work(20);
  const TaskId failed = held.front().task;
  Work(1, AttemptState::kFailed);
  Work(18);
  EXPECT_EQ(job().FindTask(failed)->state, TaskState::kSucceeded);
}

TEST_F(LaunchAheadTest, KeepsToAQueuesLimit) {
  scheduler.Reconfigure({.queues = {{"default", {.max_slots = 2}}}});
  Submit(1, 1000);
  EXPECT_EQ(Work(50), 0);
}

TEST_F(LaunchAheadTest, DoesNotHideThatAQueueIsStarved) {
  scheduler.Reconfigure(
      {.queues = {{"default", {.min_slots = 4, .preempt_after = Duration(200)}},
                  {"other", {}}}});
  constexpr SessionId kOther = 2;
  scheduler.AddWorker(
      {.session = kOther, .worker_id = "o", .host = "there", .map_slots = 2});
  scheduler.OnHeartbeat({kOther, 1});
  Submit(2, 2, {}, {.queue = "other"});
  scheduler.Schedule();
  ASSERT_EQ(OrdersFor(scheduler.cluster(), kOther).launches.size(), 2);

  Submit(1, 1000);
  Work(120);
  EXPECT_EQ(OrdersFor(scheduler.cluster(), kOther).kills.size(), 2);
}

TEST_F(LaunchAheadTest, KeepsToAJobsLimit) {
  Submit(1, 1000, {}, {.queue = "default", .max_running_maps = 5});
  EXPECT_EQ(Work(50), 3);
}

TEST_F(LaunchAheadTest, IsNotForLongMaps) {
  map_time = Duration(50);
  Submit(1, 1000);
  EXPECT_EQ(Work(50), 0);
}

TEST_F(LaunchAheadTest, IsNotForMapsWhoseDataIsElsewhere) {
  Submit(1, 1000, {"there"});
  EXPECT_EQ(Work(50), 0);
  EXPECT_GT(job().maps().Count(TaskState::kSucceeded), 50);
}

TEST_F(LaunchAheadTest, IsNotForMapsThatNeedMemory) {
  Submit(1, 1000, {}, {.queue = "default", .per_map = {.memory = 1 << 30}});
  EXPECT_EQ(Work(50), 0);
  EXPECT_GT(job().maps().Count(TaskState::kSucceeded), 50);
}

TEST_F(LaunchAheadTest, IsNotForAWorkerThatDoesNotAskForIt) {
  takes_launches_ahead = false;
  Submit(1, 1000);
  EXPECT_EQ(Work(50), 0);
}

}  // namespace
}  // namespace jobtracker
