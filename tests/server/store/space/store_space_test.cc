#include "server/store/space/store_space.h"

#include "base/clock.h"
#include "jobtracker/v1/job.pb.h"
#include "server/store/job_files.h"
#include "server/store/records.h"
#include "server/store/space/job_deletion.h"
#include "tests/server/store/watched_store.h"
#include "tests/support/testing.h"

namespace jobtracker {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class StoreSpaceTest : public ::testing::Test {
 protected:
  static constexpr int64_t kMega = 1'000'000;

  struct Job {
    int number = 0;
    std::string user = "etl";
    v1::JobState state = v1::JOB_STATE_SUCCEEDED;
    int64_t file_bytes = 0;
    int64_t record_bytes = 0;
    int hours_old = 1;
  };

  StoreSpaceTest() { TakeOver(); }

  void TakeOver() {
    leader = std::make_unique<LeaderStore>(store, [this] { return limits; });
    EXPECT_OK(leader->Open());
    space = std::make_unique<StoreSpace>(
        *leader, [this](const JobId& id) { return id.number == active_job; });
  }

  void Put(const Job& job) {
    const JobId id = {1, job.number};
    JobFilesWriter files(*leader, id);
    files.MarkAsUpload();
    for (const auto& [name, bytes] :
         {std::pair("files/lib", job.file_bytes),
          {"job.splitmetainfo", job.record_bytes}}) {
      ASSERT_OK(files.Append(name, std::string(bytes, 'x')));
      files.EndFile(name);
    }
    ASSERT_OK(files.Flush());
    records::JobRecord head;
    head.mutable_summary()->set_user(job.user);
    head.mutable_summary()->set_state(job.state);
    head.mutable_summary()->set_finish_time_ms(
        ToMillis(Now() - std::chrono::hours(job.hours_old)));
    ASSERT_OK(
        leader->Write({{KeyRange::Only(records::UploadKey(id))},
                       {{records::HeadKey(id), head.SerializeAsString()}}}));
  }

  absl::Status Reserve(int64_t size, const std::string& user = "etl",
                       bool is_whole_size = true) {
    const JobId id = {2, static_cast<int32_t>(100 + job_locks.size())};
    job_locks.push_back(leader->ledger().LockJob(id));
    return space->Reserve({id, user, size, is_whole_size});
  }

  // The numbers of the jobs that have this key.
  std::vector<int> JobsWith(absl::FunctionRef<std::string(JobId)> key) {
    std::vector<int> numbers;
    for (int number = 1; number < 10; ++number) {
      if (Must(store.Get(key({1, number})))) numbers.push_back(number);
    }
    return numbers;
  }
  std::vector<int> Jobs() { return JobsWith(records::HeadKey); }
  std::vector<int> JobsWithFiles() {
    return JobsWith(
        [](JobId id) { return records::FileKey(id, "files/lib", 0); });
  }

  void ExpectLedgerIsRight() {
    const Ledger::Totals total = leader->ledger().Total();
    EXPECT_EQ(total.ended_bytes + total.unfinished_bytes,
              store.BytesIn(KeyRange::Under("job/")) +
                  store.BytesIn(KeyRange::Under(records::kHeads)));
  }

  // New jobs may fill nine tenths.
  Limits limits = {.max_store_size = 20 * kMega,
                   .max_store_size_per_user = 10 * kMega};
  int active_job = -1;
  WatchedStore store;
  std::unique_ptr<LeaderStore> leader;
  std::unique_ptr<StoreSpace> space;
  std::vector<std::unique_ptr<Ledger::JobLock>> job_locks;
};

TEST_F(StoreSpaceTest, HistoryExpiresByCountAndByAge) {
  Put({.number = 1, .hours_old = 1});
  Put({.number = 2, .hours_old = 3});
  Put({.number = 3, .hours_old = 2});
  Put({.number = 4, .state = v1::JOB_STATE_RUNNING, .hours_old = 99});
  ASSERT_OK(space->Expire({.max_jobs = 2}, Now()));
  EXPECT_THAT(Jobs(), ElementsAre(1, 3, 4));
  ASSERT_OK(space->Expire({.max_age = std::chrono::minutes(90)}, Now()));
  EXPECT_THAT(JobsWithFiles(), ElementsAre(1, 4));
  ExpectLedgerIsRight();
}

TEST_F(StoreSpaceTest, AJobWhoseRetryIsNotYetStoredDoesNotExpire) {
  Put({.number = 1, .state = v1::JOB_STATE_FAILED, .hours_old = 999});
  active_job = 1;
  ASSERT_OK(space->Expire({}, Now()));
  EXPECT_THAT(Jobs(), ElementsAre(1));
}

TEST_F(StoreSpaceTest, RoomThatIsSetAsideCountsForTheUserAndInAll) {
  EXPECT_OK(Reserve(8 * kMega));
  EXPECT_THAT(ErrorOf(Reserve(2 * kMega)),
              HasSubstr("max_store_size_per_user"));
  EXPECT_OK(Reserve(8 * kMega, "reports"));
  EXPECT_THAT(ErrorOf(Reserve(3 * kMega, "third")),
              HasSubstr("limits.max_store_size "));
  ASSERT_OK(space->Discard(job_locks.front()->job()));
  EXPECT_OK(Reserve(3 * kMega, "third"));
}

TEST_F(StoreSpaceTest, EndedJobsGiveUpWhatIsMissedLeastFirst) {
  Put({.number = 1, .user = "reports", .file_bytes = kMega, .hours_old = 9});
  Put({.number = 2,
       .state = v1::JOB_STATE_FAILED,
       .file_bytes = 2 * kMega,
       .record_bytes = kMega,
       .hours_old = 5});
  Put({.number = 3, .file_bytes = 2 * kMega, .record_bytes = kMega});
  Put({.number = 4, .state = v1::JOB_STATE_RUNNING, .file_bytes = kMega / 2});

  EXPECT_FALSE(Reserve(9 * kMega).ok());
  EXPECT_THAT(JobsWithFiles(), ElementsAre(1, 2, 3, 4));
  EXPECT_OK(Reserve(3 * kMega));
  EXPECT_THAT(JobsWithFiles(), ElementsAre(1, 2, 4));
  EXPECT_OK(Reserve(2 * kMega));
  EXPECT_THAT(JobsWithFiles(), ElementsAre(1, 4));
  EXPECT_THAT(Jobs(), ElementsAre(1, 2, 3, 4));
  EXPECT_FALSE(Reserve(2 * kMega, "etl", /*is_whole_size=*/false).ok());
  EXPECT_OK(Reserve(2 * kMega));
  EXPECT_THAT(Jobs(), ElementsAre(1, 3, 4));
  ExpectLedgerIsRight();
}

TEST_F(StoreSpaceTest, EndedJobsGiveWayToARunningJobThatGrows) {
  Put({.number = 1, .file_bytes = 5 * kMega});
  Put({.number = 2, .state = v1::JOB_STATE_RUNNING, .record_bytes = 5 * kMega});
  ASSERT_OK(space->Tidy());
  EXPECT_THAT(JobsWithFiles(), ElementsAre(2));
}

TEST_F(StoreSpaceTest, DeletionIsInSmallWritesAndCanBreakOffAfterAny) {
  for (const bool whole : {true, false}) {
    bool done = false;
    for (int writes_allowed = 0; !done; ++writes_allowed) {
      Put({.number = 1, .file_bytes = 20 * kMega, .record_bytes = 100});
      const JobId id = {1, 1};
      int writes = 0;
      store.before_write = [&](const WriteBatch& batch) {
        int64_t deleted = 0;
        for (const KeyRange& range : batch.deletions)
          deleted += store.BytesIn(range);
        EXPECT_LT(deleted, 9 * kMega);
        EXPECT_TRUE(batch.can_wait);
        return ++writes > writes_allowed ? absl::UnavailableError("crash")
                                         : absl::OkStatus();
      };
      done =
          (whole ? DeleteJobs(*leader, {&id, 1}) : DeleteTaskFiles(*leader, id))
              .ok();
      store.before_write = WatchedStore().before_write;

      TakeOver();
      ExpectLedgerIsRight();
      const JobUsage job = leader->ledger().Find(id);
      if (job.state == JobUsage::State::kEnded && !job.task_files_deleted) {
        EXPECT_GT(job.task_file_bytes, 20 * kMega);
      }
      ASSERT_OK(space->Tidy());
      ASSERT_OK(space->Expire({.max_jobs = 0}, Now()));
      EXPECT_THAT(Must(store.Scan({"", "\xff"}, 1)), IsEmpty());
    }
  }
}

TEST_F(StoreSpaceTest, JobsWithNoRecordOfTheirSizeAreMeasured) {
  Put({.number = 1, .file_bytes = kMega, .record_bytes = 1000});
  Put({.number = 2, .state = v1::JOB_STATE_RUNNING, .file_bytes = kMega});
  const auto sizes = Must(store.Get(records::SizeKey({1, 1})));
  ASSERT_OK(store.Write({{KeyRange::Under(records::kSizes)},
                         {{records::SizeKey({1, 2}), "\xff"}}}));
  TakeOver();
  ExpectLedgerIsRight();
  EXPECT_EQ(Must(store.Get(records::SizeKey({1, 1}))), sizes);
}

TEST_F(StoreSpaceTest, ALeaderThatHasSteppedDownWritesNothing) {
  leader->Close();
  EXPECT_TRUE(absl::IsUnavailable(leader->Write({.puts = {{"a", ""}}})));
  EXPECT_FALSE(Must(store.Get("a")));
}

}  // namespace
}  // namespace jobtracker
