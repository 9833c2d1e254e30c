#include "splitmeta/split_combiner.h"

#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "tests/support/testing.h"

namespace jobtracker {
namespace {

// Each group as "FILES@HOSTS". A host's rack is its first letter.
std::vector<std::string> Groups(std::vector<PlannedSplit> splits,
                                CombineOptions options) {
  options.rack_of = [](const std::string& host) { return host.substr(0, 1); };
  std::vector<std::string> groups;
  for (const PlannedSplit& group : CombineSplits(std::move(splits), options)) {
    std::string& text = groups.emplace_back();
    for (const FileRange& range : group.ranges()) text += range.path.back();
    text += "@" + absl::StrJoin(group.hosts, ",");
  }
  return groups;
}

std::vector<PlannedSplit> SpreadFiles(const std::string& scheme) {
  std::vector<PlannedSplit> splits = {{{"/1", 0, 5}, {"a1", "b1"}},
                                      {{"/2", 0, 3}, {"a2"}},
                                      {{"/3", 0, 5}, {"a1", "a1", "b1", "b2"}},
                                      {{"/4", 0, 4}, {"a1"}},
                                      {{"/5", 0, 2}, {"b2"}},
                                      {{"/6", 0, 99}, {"b1"}}};
  for (PlannedSplit& split : splits) split.range.path.insert(0, scheme);
  return splits;
}

TEST(CombineSplits, GroupsByHostAndThenByRack) {
  EXPECT_THAT(Groups(SpreadFiles("hdfs:"), {10}),
              ::testing::ElementsAre("13@a1,b1", "24@a1", "5@b2", "6@b1"));
}

TEST(CombineSplits, KeepsAllOfAGroupOnOneHostIfItsTaskMustRunThere) {
  const auto apart =
      ::testing::ElementsAre("13@a1,b1", "2@a2", "4@a1", "5@b2", "6@b1");
  EXPECT_THAT(Groups(SpreadFiles("hdfs:"), {10, false}), apart);
  EXPECT_THAT(Groups(SpreadFiles("node:"), {10}), apart);
}

TEST(CombineSplits, KeepsTheOrderOfFilesWithNoHosts) {
  EXPECT_THAT(Groups({{{"1", 0, 4}},
                      {{"2", 0, 0}},
                      {{"3", 0, 20}},
                      {{"4", 0, 6}},
                      {{"5", 0, 4}},
                      {{"6", 0, 1}}},
                     {10}),
              ::testing::ElementsAre("12@", "3@", "45@", "6@"));
  const std::vector<PlannedSplit> empty(kMaxRangesPerSplit + 1, {{"e"}});
  EXPECT_EQ(Groups(empty, {10}).size(), 2);
}

}  // namespace
}  // namespace jobtracker
