#include "server/store/store.h"

#include <cmath>
#include <memory>

#include "scheduler/costs/cost_model.h"
#include "server/store/job_files.h"
#include "server/store/records.h"
#include "server/store/recovery.h"
#include "tests/support/testing.h"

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
  EXPECT_EQ(Must(store->PutWithoutLease({"a", "z"}, false)), "y");
  EXPECT_EQ(Must(store->PutWithoutLease({"a", "z"}, true)), "z");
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

TEST_P(StoreTest, RecoveryNeverRepeatsAJobId) {
  const Time noon = FromMillis(1'769'860'800'000);
  EXPECT_EQ(Must(Recover(*store, noon)).tracker_start, 202601311200);
  EXPECT_THAT(Keys(), ElementsAre("cluster"));

  const RecoveredState again =
      Must(Recover(*store, noon - std::chrono::hours(1)));
  EXPECT_EQ(again.tracker_start, 202601311201);
  EXPECT_EQ(again.epoch, 2);
}

TEST_P(StoreTest, RecoveryKeepsSoundProgramsAndForgetsOthers) {
  CostModel model;
  JobCosts job = model.Open("kept", 10, FromMillis(5));
  model.Learn(job, {10, Duration(1000), Locality::kNodeLocal});
  model.Learn(job, {30, Duration(2000), Locality::kNodeLocal});
  model.Learn(job, {10, Duration(7000), Locality::kOffRack});
  Program damaged = *model.FindProgram("kept");
  damaged.pace.mean_seconds = std::nan("");
  Changes changes;
  changes.programs = {{"kept", model.FindProgram("kept")},
                      {"old", model.FindProgram("kept")},
                      {"damaged", std::make_shared<Program>(damaged)}};
  EXPECT_OK(store->Write(records::Encode(changes, 1)));
  changes.programs = {{"old", nullptr}};
  EXPECT_OK(store->Write(records::Encode(changes, 1)));

  const RecoveredState state = Must(Recover(*store, Time()));
  EXPECT_THAT(Keys(), ElementsAre("cluster", "program/kept"));
  CostModel restarted;
  restarted.RestoreProgram("kept", state.programs.at("kept"));
  const Forecast before = model.ForecastFor(model.Open("kept", 20, Time()));
  const Forecast after =
      restarted.ForecastFor(restarted.Open("kept", 20, Time()));
  EXPECT_NEAR(after.Seconds(20), before.Seconds(20), 0.01);
  EXPECT_EQ(state.programs.at("kept").off_rack.slowdown(),
            model.FindProgram("kept")->off_rack.slowdown());
  EXPECT_GT(after.slowdown.off_rack, Slowdown().off_rack);
}

INSTANTIATE_TEST_SUITE_P(MemoryAndSqlite, StoreTest, ::testing::Bool());

}  // namespace
}  // namespace jobtracker
