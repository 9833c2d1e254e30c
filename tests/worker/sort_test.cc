#include <random>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/string_view.h"
#include "base/json.h"
#include "base/status.h"
#include "tests/testing.h"
#include "worker/shuffle/merger.h"
#include "worker/shuffle/sorter.h"

namespace jobtracker {
namespace {

class SortTest : public ::testing::Test {
 protected:
  // Each partition's lines, after the bytes have been written `step` at a time.
  std::vector<std::string> Sort(absl::string_view bytes, int partitions,
                                size_t step) {
    RemoveTree(scratch.Path("map")).IgnoreError();
    EXPECT_TRUE(MakeDirectories(scratch.Path("map")).ok());
    MapOutputSorter sorter(settings, partitions, scratch.Path("map"),
                           absl::OkStatus);
    for (size_t at = 0; at < bytes.size(); at += step)
      EXPECT_TRUE(sorter.Write(bytes.substr(at, step)).ok());
    EXPECT_TRUE(sorter.Close().ok());
    std::vector<std::string> sorted;
    for (int partition = 0; partition < partitions; ++partition)
      sorted.push_back(Must(Read(partition)));
    return sorted;
  }

  absl::StatusOr<std::string> Read(int partition) {
    ASSIGN_OR_RETURN(
        Segment segment,
        DecodeIndex(Must(ReadFile(scratch.Path("map/output/file.out.index"))),
                    partition));
    segment.path = scratch.Path("map/output/file.out");
    ASSIGN_OR_RETURN(const auto lines,
                     Merge({segment}, settings, "", absl::OkStatus));
    for (std::string text;;) {
      ASSIGN_OR_RETURN(const absl::string_view block, lines->Next());
      if (block.empty()) return text;
      absl::StrAppend(&text, block);
    }
  }

  Scratch scratch;
  SortSettings settings{{}};
};

TEST_F(SortTest, PartitionsAsHadoopDoes) {
  const Json cases =
      Must(ParseJson(Must(ReadFile("tests/data/partitions.json"))))["cases"];
  ASSERT_GT(cases.size(), 10);
  for (const Json& one : cases) {
    std::string key;
    ASSERT_TRUE(
        absl::Base64Unescape(one["key_base64"].get<std::string>(), &key));
    for (const auto& [count, partition] : one["partitions"].items()) {
      EXPECT_EQ(PartitionOf(key, std::stoi(count)), partition) << one;
    }
  }
}

TEST_F(SortTest, OrdersByUnsignedKeyAndThenByTheRest) {
  // By whole lines, "a\1" would come before "a\t".
  EXPECT_EQ(Sort("\xff\r\na\1\rb\t2\n\na\tz\nb\t1\na", 1, 1).front(),
            "\na\na\tz\na\1\nb\t1\nb\t2\n\xff\n");
  settings.separator = "::";
  settings.fields = 2;
  EXPECT_EQ(settings.KeyOf("a::b::c::d"), "a::b");
  EXPECT_EQ(settings.KeyOf("a::b"), "a::b");
}

TEST_F(SortTest, TheResultDoesNotDependOnTheMemory) {
  std::mt19937 random(1);
  std::string input;
  std::vector<std::multiset<std::string>> lines(5);
  for (int i = 0; i < 5000; ++i) {
    const std::string key = absl::StrCat("long-prefix-", random() % 700);
    // Some lines are longer than all of the memory.
    const std::string line = absl::StrCat(
        key, "\t", std::string(random() % (i % 500 == 0 ? 9000 : 9), 'v'),
        "\n");
    input += line;
    lines[PartitionOf(key, 5)].insert(line);
  }
  std::vector<std::string> expected;
  for (const auto& partition : lines)
    expected.push_back(absl::StrJoin(partition, ""));
  EXPECT_EQ(Sort(input, 5, input.size()), expected);
  settings.memory = 2000;
  for (const size_t factor : {2, 7, 1000}) {
    settings.merge_factor = factor;
    EXPECT_EQ(Sort(input, 5, 333), expected);
  }
}

TEST_F(SortTest, NoticesAnyChangedOrMissingByte) {
  Sort("b\na\n", 1, 1);
  for (const char* name :
       {"map/output/file.out", "map/output/file.out.index"}) {
    const std::string sound = Must(ReadFile(scratch.Path(name)));
    for (size_t at = 0; at < sound.size(); ++at) {
      std::string changed = sound;
      changed[at] ^= 1;
      for (const std::string& damaged : {changed, sound.substr(0, at)}) {
        scratch.Write(name, damaged);
        EXPECT_TRUE(absl::IsDataLoss(Read(0).status())) << name << " at " << at;
      }
    }
    scratch.Write(name, sound);
  }
}

}  // namespace

}  // namespace jobtracker
