#include "scheduler/job/job_in_progress.h"

#include <string>
#include <vector>

#include "splitmeta/split_writer.h"
#include "tests/support/testing.h"

namespace jobtracker {
namespace {

constexpr JobId kTestJob = {1, 1};

// Each split is given by its hosts.
absl::StatusOr<std::unique_ptr<JobInProgress>> CreateJob(
    JobSettings settings, const std::vector<std::vector<std::string>>& splits,
    JobPast past = JobPast::OfNewJob(1)) {
  SplitWriter writer;
  for (const auto& hosts : splits) writer.Add({.ranges = {{}}}, 1, hosts);
  return JobInProgress::Create(
      kTestJob, "", std::move(settings),
      Must(ReadSplitMetaInfo(std::move(writer).Finish().meta_info, "")),
      std::move(past));
}

std::vector<StageKind> KindsOf(const JobInProgress& job) {
  std::vector<StageKind> kinds;
  for (const Stage& stage : job.stages()) kinds.push_back(stage.kind());
  return kinds;
}

TEST(JobInProgress, HasOnlyTheStagesThatItNeeds) {
  using enum StageKind;
  EXPECT_THAT(KindsOf(*Must(CreateJob({}, {}))), ::testing::ElementsAre(kMap));
  EXPECT_THAT(KindsOf(*Must(CreateJob({.has_output = true, .reduces = 2}, {}))),
              ::testing::ElementsAre(kSetup, kMap, kReduce, kCommit, kAbort));
}

TEST(JobInProgress, FindsEachTaskByItsIdAndNoOther) {
  const auto job =
      Must(CreateJob({.has_output = true, .reduces = 2}, {{"a"}, {"b"}}));
  for (const Stage& stage : job->stages()) {
    for (TaskIndex task = 0; task < stage.size(); ++task) {
      EXPECT_EQ(job->FindTask(stage.IdOf(task)), &stage.task(task));
    }
  }
  for (const TaskType type : {TaskType::kMap, TaskType::kReduce,
                              TaskType::kJobSetup, TaskType::kJobCleanup}) {
    EXPECT_EQ(job->FindTask({kTestJob, type, 2}), nullptr);
    EXPECT_EQ(job->FindTask({kTestJob, type, -1}), nullptr);
  }
  EXPECT_EQ(job->FindTask({kTestJob, static_cast<TaskType>('x'), 0}), nullptr);
}

TEST(JobInProgress, RefusesAStoredAttemptOfAStageThatItLacks) {
  JobPast past = JobPast::OfNewJob(1);
  const AttemptId id = {{kTestJob, TaskType::kReduce, 0}, 0};
  past.attempts[id] = {.id = id};
  EXPECT_FALSE(CreateJob({}, {{"a"}}, std::move(past)).ok());
}

TEST(JobInProgress, TwoNamesOfOneHostShareItsPendingTasksInOrder) {
  const auto job = Must(CreateJob({}, {{"a"}, {"a.example"}, {"a"}, {"b"}}));
  job->BindHosts(std::vector<HostId>{7, 7, 8});
  const PendingTasks& pending = job->maps().pending();
  EXPECT_EQ(pending.hosts().size(), 2);
  EXPECT_EQ(pending.On(7)->count(), 3);
  EXPECT_THAT(pending.Peek(*pending.On(7), 9), ::testing::ElementsAre(2, 1, 0));
}

}  // namespace

}  // namespace jobtracker
