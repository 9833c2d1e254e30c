#include "server/store/backup.h"

#include <filesystem>

#include "server/store/records.h"
#include "tests/support/testing.h"

namespace jobtracker {
namespace {

TEST(Backup, IsTheStoreOfOneMomentWithValuesOfAnyLength) {
  const Scratch scratch;
  const auto store = Must(OpenSqliteStore(scratch.Path("state.db")));
  const std::string large(5'000'001, 'x');
  ASSERT_OK(store->Write({.puts = {{"a", large}, {"b", ""}, {"c", "old"}}}));
  const auto send_while_writing = [&store](StorePartSink take) {
    const auto send = [&](const v1::ReadStoreResponse& part) {
      EXPECT_OK(store->Write({{KeyRange::Only("b")}, {{"c", "new"}}}));
      return take(part);
    };
    return SendStore(*store, send, [] {});
  };
  Must(WriteBackup(scratch.Path("copy.db"), send_while_writing));

  const auto copy = Must(OpenSqliteStore(scratch.Path("copy.db")));
  EXPECT_TRUE(Must(copy->Get("a")) == large);
  EXPECT_EQ(Must(copy->Get("b")), "");
  EXPECT_EQ(Must(copy->Get("c")), "old");
}

TEST(Backup, LeavesNoFileIfTheTrackerBreaksOff) {
  const Scratch scratch;
  v1::ReadStoreResponse part;
  part.set_format(kStoreFormat);
  part.add_pieces()->set_key("a");
  const auto break_off = [&part](StorePartSink take) {
    EXPECT_OK(take(part));
    return absl::UnavailableError("gone");
  };
  EXPECT_EQ(ErrorOf(WriteBackup(scratch.Path("copy.db"), break_off)), "gone");
  EXPECT_TRUE(std::filesystem::is_empty(scratch.Path("")));
}

}  // namespace
}  // namespace jobtracker
