#include "server/store/store.h"

#include "server/history.h"
#include "server/store/job_files.h"
#include "server/store/records.h"
#include "server/store/recovery.h"
#include "tests/testing.h"

namespace jobtracker {
namespace {

using ::testing::ElementsAre;

class StoreTest : public ::testing::TestWithParam<bool> {
 protected:
  std::vector<std::string> Keys(const KeyRange& range = {"", "\xff"}) {
    std::vector<std::string> keys;
    EXPECT_OK(store->ForEach(range, [&keys](const Row& row) {
      keys.push_back(row.key);
      return absl::OkStatus();
    }));
    return keys;
  }

  void PutEndedJob(int number, Time finish) {
    records::JobRecord record;
    record.mutable_status()->set_state(v1::JOB_STATE_SUCCEEDED);
    record.mutable_status()->set_finish_time_ms(ToMillis(finish));
    const JobId id = {1, number};
    ASSERT_OK(store->Write(
        {.puts = {{records::HeadKey(id), record.SerializeAsString()},
                  {records::FileKey(id, "f", 0), "x"}}}));
  }

  Scratch scratch;
  std::unique_ptr<Store> store =
      GetParam() ? Must(OpenSqliteStore(scratch.Path("state.db")))
                 : OpenMemoryStore();
};

TEST_P(StoreTest, IsAnOrderedMapOfBytes) {
  const std::string odd("a/\xfe\0", 4);
  ASSERT_OK(store->Write(
      {.puts = {{odd, odd}, {"a/1", ""}, {"a0", "x"}, {"a", "y"}}}));
  EXPECT_THAT(Keys(KeyRange::Under("a/")), ElementsAre("a/1", odd));
  EXPECT_EQ(Must(store->Get(odd)), odd);
  EXPECT_EQ(Must(store->Get("a/1")), "");
  EXPECT_FALSE(Must(store->Get("a/")).has_value());

  ASSERT_OK(store->Write({{KeyRange::Under("a/")}, {{"a/1", "again"}}}));
  EXPECT_THAT(Keys(), ElementsAre("a", "a/1", "a0"));
  EXPECT_EQ(Must(store->Share({"a", "z"}, false)), "y");
  EXPECT_EQ(Must(store->Share({"a", "z"}, true)), "z");
}

TEST_P(StoreTest, KeepsFilesOfAnyLength) {
  for (const size_t size : {0, 1, 65535, 65536, 65537, 3'000'000}) {
    std::string content;
    for (size_t i = 0; i < size; ++i) content += static_cast<char>(i % 251);
    const JobId job = {1, static_cast<int32_t>(size)};
    JobFilesWriter writer(*store, job);
    ASSERT_OK(writer.Append("f", content));
    writer.EndFile("f");
    ASSERT_OK(writer.Flush());
    EXPECT_TRUE(Must(ReadJobFile(*store, job, "f")) == content) << size;
    EXPECT_FALSE(ReadJobFilePiece(*store, job, "f", size + 1).ok());
    EXPECT_FALSE(ReadJobFilePiece(*store, job, "f", -1).ok());
  }
}

TEST_P(StoreTest, RecoveryDropsUnfinishedUploadsAndNeverRepeatsAJobId) {
  JobFilesWriter writer(*store, {1, 1});
  writer.EndFile("f");
  ASSERT_OK(writer.Flush());
  const Time noon = FromMillis(1'769'860'800'000);
  EXPECT_EQ(Must(Recover(*store, noon)).tracker_start, 202601311200);
  EXPECT_THAT(Keys(), ElementsAre("cluster"));

  const RecoveredState again =
      Must(Recover(*store, noon - std::chrono::hours(1)));
  EXPECT_EQ(again.tracker_start, 202601311201);
  EXPECT_EQ(again.epoch, 2);
}

TEST_P(StoreTest, HistoryExpiresByCountAndByAge) {
  using std::chrono::hours;
  const Time now = Time() + hours(100);
  PutEndedJob(1, now - hours(1));
  PutEndedJob(2, now - hours(3));
  PutEndedJob(3, now - hours(2));
  History history(*store);
  ASSERT_OK(history.Expire({.max_age = hours(10), .max_jobs = 2}, now));
  EXPECT_TRUE(absl::IsNotFound(history.Find({1, 2}).status()));
  EXPECT_OK(history.Find({1, 3}).status());
  ASSERT_OK(history.Expire({.max_age = std::chrono::minutes(90), .max_jobs = 2},
                           now));
  EXPECT_THAT(Keys(), ElementsAre(records::HeadKey({1, 1}),
                                  records::FileKey({1, 1}, "f", 0)));
}

INSTANTIATE_TEST_SUITE_P(MemoryAndSqlite, StoreTest, ::testing::Bool());

}  // namespace
}  // namespace jobtracker
