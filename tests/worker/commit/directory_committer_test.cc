#include "worker/commit/directory_committer.h"

#include <deque>

#include "tests/support/testing.h"

namespace jobtracker {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Kind = v1::Launch::Kind;

// An attempt that is given its grant at once.
struct Committing final : CommitChannel {
  Committing(v1::JobSpec its_spec, v1::Launch its_launch, const AttemptId& id)
      : spec(std::move(its_spec)),
        launch(std::move(its_launch)),
        committer(
            LocalFileSystem(),
            [this] {
              return operations_left-- == 0 ? absl::CancelledError("stopped")
                                            : absl::OkStatus();
            },
            spec, launch, id) {}

  absl::StatusOr<v1::Commit> AwaitGrant(
      v1::AttemptReport /*pending*/) override {
    return grant;
  }
  void MarkJobCommitted() override {}

  absl::Status Commit(const std::vector<AttemptId>& revoked = {}) {
    for (const AttemptId& id : revoked) grant.add_revoked(ToString(id));
    return RunCommit(launch, committer, *this, result);
  }
  void AddSideFile(const std::string& name) const {
    EXPECT_OK(LocalFileSystem().WriteAll(
        JoinPath(committer.task_directory(), name), "x"));
  }

  const v1::JobSpec spec;
  const v1::Launch launch;
  int operations_left = -1;
  DirectoryCommitter committer;
  v1::Commit grant;
  v1::AttemptReport result;
};

class DirectoryCommitterTest : public ::testing::Test {
 protected:
  DirectoryCommitterTest() {
    spec.set_output(output);
    spec.set_map_count(2);
    spec.set_uuid("ours");
  }

  static AttemptId Map(int task, int attempt) {
    return {{{1, 1}, TaskType::kMap, task}, attempt};
  }

  std::unique_ptr<Committing> Step(Kind kind, int succeeded_tasks = 0,
                                   const std::vector<AttemptId>& revoked = {}) {
    v1::Launch launch;
    launch.set_job_uuid(spec.uuid());
    launch.set_kind(kind);
    launch.set_run(run);
    launch.set_step_needs_grant(true);
    launch.set_succeeded_tasks(succeeded_tasks);
    for (const AttemptId& id : revoked) launch.add_revoked(ToString(id));
    return std::make_unique<Committing>(
        spec, launch, AttemptId{{{1, 1}, TaskType::kJobCleanup, 0}, ++steps});
  }
  absl::Status SetUpJob(int succeeded_tasks = 0,
                        const std::vector<AttemptId>& revoked = {}) {
    return Step(v1::Launch::KIND_JOB_SETUP, succeeded_tasks, revoked)->Commit();
  }
  absl::Status CommitJob(int succeeded_tasks) {
    return Step(v1::Launch::KIND_JOB_COMMIT, succeeded_tasks)->Commit();
  }
  absl::Status AbortJob(int succeeded_tasks,
                        const std::vector<AttemptId>& revoked = {}) {
    return Step(v1::Launch::KIND_JOB_ABORT, succeeded_tasks, revoked)->Commit();
  }

  Committing& Task(const AttemptId& id) {
    v1::Launch launch;
    launch.set_kind(v1::Launch::KIND_MAP);
    launch.set_is_ahead(are_ahead);
    launch.set_run(run);
    return tasks.emplace_back(spec, launch, id);
  }
  // An attempt that has done its work and not yet committed.
  Committing& Worked(const AttemptId& id, const std::string& content = "") {
    Committing& task = Task(id);
    const auto part = Must(LocalFileSystem().Create(
        Must(task.committer.BeginTask(spares)).part_path));
    EXPECT_OK(part->Write(content));
    EXPECT_OK(part->Close());
    return task;
  }

  std::vector<std::string> Listing() { return Must(fs.List(output)); }

  Scratch scratch;
  FileSystem& fs = LocalFileSystem();
  const std::string output = scratch.Path("new/out");
  v1::JobSpec spec;
  int run = 0;
  int steps = 0;
  bool are_ahead = false;
  SpareDirectories spares;
  std::deque<Committing> tasks;
};

TEST_F(DirectoryCommitterTest, ATaskInASpareFenceIsFencedLikeAnyOther) {
  are_ahead = true;
  ASSERT_OK(SetUpJob());
  Committing& first = Worked(Map(0, 0), "first");
  const uint64_t fence = Must(fs.Stat(first.committer.task_directory())).inode;
  ASSERT_OK(first.Commit());
  tasks.clear();

  Committing& sleeper = Worked(Map(1, 0), "old");
  EXPECT_EQ(Must(fs.Stat(sleeper.committer.task_directory())).inode, fence);
  ASSERT_OK(Worked(Map(1, 1), "new").Commit({Map(1, 0)}));
  EXPECT_FALSE(sleeper.Commit().ok());
  tasks.clear();
  EXPECT_EQ(spares.Take(), std::nullopt) << "a fence with files in it is kept";
  ASSERT_OK(CommitJob(2));
  EXPECT_THAT(Listing(), ElementsAre("_SUCCESS", "part-00000", "part-00001"));
  EXPECT_EQ(Must(ReadFile(output + "/part-00001")), "new");
}

TEST_F(DirectoryCommitterTest, ASpareFenceDoesNotOutliveItsOutput) {
  are_ahead = true;
  ASSERT_OK(SetUpJob());
  ASSERT_OK(Worked(Map(0, 0)).Commit());
  tasks.clear();
  ASSERT_OK(fs.RemoveTree(output));
  spec.set_uuid("theirs");
  ASSERT_OK(SetUpJob());
  SpareDirectories their_spares;
  const TaskDestination theirs =
      Must(Task(Map(0, 0)).committer.BeginTask(their_spares));

  spec.set_uuid("ours");
  EXPECT_TRUE(
      IsOutputMissing(Task(Map(1, 0)).committer.BeginTask(spares).status()));
  EXPECT_OK(fs.Stat(theirs.directory).status());
}

TEST_F(DirectoryCommitterTest, ALateWakerFindsNothingToRename) {
  ASSERT_OK(SetUpJob());
  Committing& sleeper = Worked(Map(0, 0), "old");
  ASSERT_OK(Worked(Map(0, 1), "new").Commit({Map(0, 0)}));
  EXPECT_FALSE(sleeper.Commit().ok());
  ASSERT_OK(CommitJob(1));

  EXPECT_TRUE(
      IsOutputMissing(Task(Map(1, 0)).committer.BeginTask(spares).status()));
  EXPECT_FALSE(SetUpJob().ok());
  EXPECT_THAT(Listing(), ElementsAre("_SUCCESS", "part-00000"));
  EXPECT_EQ(Must(ReadFile(output + "/part-00000")), "new");
  EXPECT_THAT(Must(fs.List(scratch.Path("new"))), ElementsAre("out"));
}

TEST_F(DirectoryCommitterTest, UndoesACommitThatWasNeverHeardOf) {
  ASSERT_OK(SetUpJob());
  Committing& lost = Worked(Map(0, 0));
  lost.AddSideFile("side-0");
  std::filesystem::create_symlink("nowhere",
                                  lost.committer.task_directory() + "/link");
  ASSERT_OK(lost.Commit());
  Committing& second = Worked(Map(0, 1));
  second.AddSideFile("side-1");
  ASSERT_OK(second.Commit({Map(0, 0)}));
  EXPECT_THAT(Listing(), ElementsAre("_temporary", "part-00000", "side-1"));
}

TEST_F(DirectoryCommitterTest, AnAbortKeepsWhatSucceededForTheNextRun) {
  ASSERT_OK(SetUpJob());
  ASSERT_OK(Worked(Map(0, 0), "kept").Commit());
  ASSERT_OK(Worked(Map(1, 0), "unheard of").Commit());
  ASSERT_OK(AbortJob(1, {Map(1, 0)}));
  EXPECT_THAT(Listing(), ElementsAre(".job_1_0001", "part-00000"));

  ++run;
  ASSERT_OK(SetUpJob(1));
  ASSERT_OK(Worked(Map(1, 1), "second").Commit({Map(1, 0)}));
  ASSERT_OK(CommitJob(2));
  EXPECT_THAT(Listing(), ElementsAre("_SUCCESS", "part-00000", "part-00001"));
}

TEST_F(DirectoryCommitterTest, ARetryUndoesWhatNoAbortHas) {
  ASSERT_OK(SetUpJob());
  Committing& lost = Worked(Map(0, 0));
  lost.AddSideFile("side");
  ASSERT_OK(lost.Commit());
  ++run;
  ASSERT_OK(SetUpJob(0, {Map(0, 0)}));
  EXPECT_THAT(Listing(), ElementsAre("_temporary"));
}

TEST_F(DirectoryCommitterTest, LeavesAJobWithTheSameIdAlone) {
  ASSERT_OK(SetUpJob());
  ASSERT_OK(SetUpJob());
  Committing& ours = Worked(Map(0, 0), "ours");
  spec.set_uuid("theirs");
  EXPECT_THAT(ErrorOf(SetUpJob()), HasSubstr("already exists"));
  EXPECT_TRUE(
      IsOutputMissing(Task(Map(0, 0)).committer.BeginTask(spares).status()));
  EXPECT_TRUE(IsOutputMissing(CommitJob(0)));
  ASSERT_OK(AbortJob(0));
  ASSERT_OK(ours.Commit());
  EXPECT_EQ(Must(ReadFile(output + "/part-00000")), "ours");
}

TEST_F(DirectoryCommitterTest, ALateTaskOrARetryLeavesTheNextOwnerAlone) {
  ASSERT_OK(SetUpJob());
  Committing& late = Worked(Map(0, 0), "ours");
  ASSERT_OK(fs.RemoveTree(output));
  spec.set_uuid("theirs");
  ASSERT_OK(SetUpJob());
  Worked(Map(0, 0), "theirs, and not yet committed");
  ASSERT_OK(Worked(Map(1, 0), "theirs").Commit());
  EXPECT_FALSE(late.Commit().ok());

  ASSERT_OK(AbortJob(1));
  spec.set_uuid("ours");
  EXPECT_THAT(ErrorOf(SetUpJob(1)), HasSubstr("no longer this job's output"));
  EXPECT_THAT(Listing(), ElementsAre(".job_1_0001", "part-00001"));
}

TEST_F(DirectoryCommitterTest, SideFilesReplaceNothingAndLinksAreNotFollowed) {
  const std::string precious = scratch.Write("precious/file", "x");
  ASSERT_OK(SetUpJob());
  Committing& first = Worked(Map(0, 0));
  std::filesystem::create_symlink(scratch.Path("precious"),
                                  first.committer.task_directory() + "/link");
  ASSERT_OK(first.Commit());
  EXPECT_TRUE(std::filesystem::is_symlink(output + "/link") &&
              Must(fs.Exists(precious)));

  int attempt = 0;
  for (const auto& [name, refusal] : {std::pair("link", "is taken"),
                                      {"part-00000", "is reserved"},
                                      {"_SUCCESS", "is reserved"}}) {
    Committing& second = Worked(Map(1, attempt++));
    second.AddSideFile(name);
    EXPECT_THAT(ErrorOf(second.Commit()), HasSubstr(refusal));
  }
}

TEST_F(DirectoryCommitterTest, WritesNoSuccessOverMissingParts) {
  ASSERT_OK(SetUpJob());
  const auto commit = Step(v1::Launch::KIND_JOB_COMMIT, 2);
  EXPECT_THAT(ErrorOf(commit->Commit()),
              HasSubstr("only 0 of the 2 part files"));
  EXPECT_TRUE(commit->result.failure_is_permanent());
  EXPECT_THAT(Listing(), ElementsAre("_temporary"));
}

TEST_F(DirectoryCommitterTest, AnAbortFindsACommitThatFailedAfterItsMarker) {
  ASSERT_OK(SetUpJob());
  for (int operations = 0; !Must(fs.Exists(output + "/_SUCCESS"));
       ++operations) {
    const auto commit = Step(v1::Launch::KIND_JOB_COMMIT);
    commit->operations_left = operations;
    ASSERT_THAT(ErrorOf(commit->Commit()), HasSubstr("stopped"));
  }
  const auto abort = Step(v1::Launch::KIND_JOB_ABORT);
  abort->grant.set_job_commit_was_tried(true);
  ASSERT_OK(abort->Commit());
  EXPECT_TRUE(abort->result.job_committed());
  EXPECT_THAT(Listing(), ElementsAre("_SUCCESS"));
}

TEST_F(DirectoryCommitterTest, NamesSortInTaskOrderInALargeJob) {
  spec.set_map_count(100'001);
  ASSERT_OK(SetUpJob());
  ASSERT_OK(Worked(Map(100'000, 0)).Commit());
  ASSERT_OK(Worked(Map(20'000, 0)).Commit());
  EXPECT_THAT(Listing(),
              ElementsAre("_temporary", "part-020000", "part-100000"));
}

}  // namespace
}  // namespace jobtracker
