#include "worker/output_committer.h"

#include "tests/testing.h"

namespace jobtracker {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class OutputCommitterTest : public ::testing::Test {
 protected:
  AttemptId Map(int task, int attempt) const {
    return {{job, TaskType::kMap, task}, attempt};
  }

  OutputCommitter For(const AttemptId& id) {
    return {fs, {output, map_count, run}, id};
  }
  OutputCommitter Step() {
    return For({{job, TaskType::kJobCleanup, 0}, ++steps});
  }

  // An attempt that has done its work and not yet committed.
  OutputCommitter Worked(const AttemptId& id, const std::string& content) {
    OutputCommitter committer = For(id);
    const auto part = Must(committer.BeginTask());
    EXPECT_OK(part->Write(content));
    EXPECT_OK(part->Close());
    return committer;
  }

  std::vector<std::string> Listing() { return Must(fs.List(output)); }

  Scratch scratch;
  FileSystem& fs = LocalFileSystem();
  std::string output = scratch.Path("new/out");
  JobId job = {1, 1};
  int map_count = 2;
  int run = 0;
  int steps = 0;
};

TEST_F(OutputCommitterTest, ALateWakerFindsNothingToRename) {
  ASSERT_OK(Step().SetUpJob(0));
  OutputCommitter sleeper = Worked(Map(0, 0), "old");
  ASSERT_OK(Worked(Map(0, 1), "new").CommitTask(std::vector{Map(0, 0)}));
  EXPECT_FALSE(sleeper.CommitTask({}).ok());
  ASSERT_OK(Step().CommitJob(1, {}));

  EXPECT_FALSE(For(Map(1, 0)).BeginTask().ok());
  EXPECT_FALSE(Step().SetUpJob(0).ok());
  EXPECT_OK(Step().CommitJob(1, {}));
  EXPECT_THAT(Listing(), ElementsAre("_SUCCESS", "part-00000"));
  EXPECT_EQ(Must(ReadFile(output + "/part-00000")), "new");
}

TEST_F(OutputCommitterTest, UndoesACommitThatWasNeverHeardOf) {
  ASSERT_OK(Step().SetUpJob(0));
  OutputCommitter lost = Worked(Map(0, 0), "old");
  ASSERT_OK(fs.WriteAll(lost.attempt_directory() + "/side-0", "x"));
  ASSERT_OK(lost.CommitTask({}));
  OutputCommitter second = Worked(Map(0, 1), "new");
  ASSERT_OK(fs.WriteAll(second.attempt_directory() + "/side-1", "x"));
  ASSERT_OK(second.CommitTask(std::vector{Map(0, 0)}));
  EXPECT_THAT(Listing(), ElementsAre("_temporary", "part-00000", "side-1"));
}

TEST_F(OutputCommitterTest, AnAbortKeepsWhatSucceededForTheNextRun) {
  ASSERT_OK(Step().SetUpJob(0));
  ASSERT_OK(Worked(Map(0, 0), "kept").CommitTask({}));
  ASSERT_OK(Worked(Map(1, 0), "unheard of").CommitTask({}));
  OutputCommitter late_abort = Step();
  ASSERT_OK(Step().AbortJob(1, std::vector{Map(1, 0)}));
  EXPECT_THAT(Listing(), ElementsAre(".job_1_0001", "part-00000"));

  ++run;
  ASSERT_OK(Step().SetUpJob(1));
  OutputCommitter again = Worked(Map(1, 1), "second");
  ASSERT_OK(late_abort.AbortJob(1, std::vector{Map(1, 0)}));
  ASSERT_OK(again.CommitTask(std::vector{Map(1, 0)}));
  ASSERT_OK(Step().CommitJob(2, {}));
  EXPECT_THAT(Listing(), ElementsAre("_SUCCESS", "part-00000", "part-00001"));
}

TEST_F(OutputCommitterTest, LeavesAnotherJobsOutputAlone) {
  ASSERT_OK(Step().SetUpJob(0));
  ASSERT_OK(Step().SetUpJob(0));
  OutputCommitter ours = Worked(Map(0, 0), "ours");
  job = {1, 2};
  EXPECT_THAT(ErrorOf(Step().SetUpJob(0)), HasSubstr("already exists"));
  ASSERT_OK(Step().AbortJob(0, {}));
  EXPECT_OK(ours.CommitTask({}));
}

TEST_F(OutputCommitterTest, ALateStepOrARetryLeavesTheNextOwnerAlone) {
  ASSERT_OK(Step().SetUpJob(0));
  OutputCommitter late_commit = Step();
  OutputCommitter retry = Step();
  ASSERT_OK(fs.RemoveTree(output));
  job = {1, 2};
  ASSERT_OK(Step().SetUpJob(0));
  ASSERT_OK(Worked(Map(0, 0), "theirs").CommitTask({}));

  EXPECT_FALSE(late_commit.CommitJob(1, {}).ok());
  EXPECT_THAT(ErrorOf(retry.SetUpJob(1)),
              HasSubstr("no longer this job's output"));
  EXPECT_THAT(Listing(), ElementsAre("_temporary", "part-00000"));
}

TEST_F(OutputCommitterTest, SideFilesReplaceNothingAndLinksAreNotFollowed) {
  const std::string precious = scratch.Write("precious/file", "x");
  ASSERT_OK(Step().SetUpJob(0));
  OutputCommitter first = Worked(Map(0, 0), "");
  std::filesystem::create_symlink(scratch.Path("precious"),
                                  first.attempt_directory() + "/link");
  ASSERT_OK(first.CommitTask({}));
  EXPECT_TRUE(std::filesystem::is_symlink(output + "/link") &&
              Must(fs.Exists(precious)));

  int attempt = 0;
  for (const char* name : {"link", "part-00000", "_SUCCESS"}) {
    OutputCommitter second = Worked(Map(1, attempt++), "");
    ASSERT_OK(fs.WriteAll(JoinPath(second.attempt_directory(), name), "x"));
    EXPECT_THAT(ErrorOf(second.CommitTask({})),
                HasSubstr("is taken in the output"));
  }
}

TEST_F(OutputCommitterTest, WritesNoSuccessOverMissingParts) {
  ASSERT_OK(Step().SetUpJob(0));
  EXPECT_THAT(ErrorOf(Step().CommitJob(2, {})),
              HasSubstr("only 0 of the 2 part files"));
  EXPECT_THAT(Listing(), ElementsAre("_temporary"));
}

TEST_F(OutputCommitterTest, NamesSortInTaskOrderInALargeJob) {
  map_count = 100'001;
  ASSERT_OK(Step().SetUpJob(0));
  ASSERT_OK(Worked(Map(100'000, 0), "").CommitTask({}));
  ASSERT_OK(Worked(Map(20'000, 0), "").CommitTask({}));
  EXPECT_THAT(Listing(),
              ElementsAre("_temporary", "part-020000", "part-100000"));
}

}  // namespace
}  // namespace jobtracker
