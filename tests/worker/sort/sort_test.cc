#include <algorithm>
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
#include "tests/support/testing.h"
#include "worker/sort/merger.h"
#include "worker/sort/sorter.h"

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
    for (size_t at = 0; at < bytes.size(); at += step) {
      EXPECT_TRUE(sorter.Write(bytes.substr(at, step)).ok());
    }
    EXPECT_TRUE(sorter.Close().ok());
    std::vector<std::string> sorted;
    for (int partition = 0; partition < partitions; ++partition) {
      sorted.push_back(Must(Read(partition)));
    }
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
  SortSettings settings;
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
      EXPECT_EQ(settings.PartitionOf(key, std::stoi(count)), partition) << one;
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
    lines[settings.PartitionOf(key, 5)].insert(line);
  }
  std::vector<std::string> expected;
  for (const auto& partition : lines) {
    expected.push_back(absl::StrJoin(partition, ""));
  }
  EXPECT_EQ(Sort(input, 5, input.size()), expected);
  settings.memory = 2000;
  for (const size_t factor : {2, 7, 1000}) {
    settings.merge_factor = factor;
    EXPECT_EQ(Sort(input, 5, 333), expected);
  }
}

// Few kinds of byte make long common prefixes, keys that end where others go on
// with a zero, and repeats.
TEST_F(SortTest, OrdersAnyLinesAsComparingThemWould) {
  std::mt19937 random(1);
  const absl::string_view bytes("\0\0\0a\t\xff", 6);
  for (const size_t longest : {0, 3, 9, 30, 300}) {
    for (const size_t memory : {20'000, 300'000, 8 << 20}) {
      const std::string start(random() % 20, '\0');
      std::vector<std::string> lines(12'000, start);
      for (std::string& line : lines) {
        const size_t size = random() % (longest + 1);
        line.append(size - std::min<size_t>(size, 12), 'a');
        while (line.size() < start.size() + size) {
          line += bytes[random() % bytes.size()];
        }
      }
      const std::string input = absl::StrJoin(lines, "\n") + "\n";
      std::ranges::sort(lines, [this](const auto& a, const auto& b) {
        return settings.ComesBefore({settings.KeyOf(a), a},
                                    {settings.KeyOf(b), b});
      });
      std::vector<std::string> expected(3);
      for (const std::string& line : lines) {
        expected[settings.PartitionOf(settings.KeyOf(line), 3)] += line + "\n";
      }
      settings.memory = memory;
      EXPECT_TRUE(Sort(input, 3, 4000) == expected) << longest << " " << memory;
    }
  }
}

TEST_F(SortTest, HoldsARepeatedLineOnceForEachPartition) {
  settings.memory = 1 << 20;
  MapOutputSorter sorter(settings, 2, scratch.Path("map"), absl::OkStatus);
  constexpr int kRepeats = 200'000;
  for (const int partition : {0, 1}) {
    ASSERT_TRUE(sorter.SendRestTo(partition).ok());
    for (int i = 0; i < kRepeats; ++i) ASSERT_TRUE(sorter.Write("b\na\n").ok());
  }
  ASSERT_TRUE(sorter.Close().ok());
  EXPECT_EQ(sorter.spilled_lines(), 4 * kRepeats) << "it has spilled";
  std::string expected;
  for (const char* line : {"a\n", "b\n"}) {
    for (int i = 0; i < kRepeats; ++i) expected += line;
  }
  EXPECT_TRUE(Must(Read(0)) == expected && Must(Read(1)) == expected);
}

TEST_F(SortTest, EndlessRepeatsStillReachTheDisk) {
  settings.memory = 200'000;
  ASSERT_OK(MakeDirectories(scratch.Path("map")));
  MapOutputSorter sorter(settings, 1, scratch.Path("map"), absl::OkStatus);
  const std::string line = std::string(31, 'y') + "\n";
  for (int i = 0; i < 1'000'000; ++i) ASSERT_TRUE(sorter.Write(line).ok());
  EXPECT_GT(MeasureTree(scratch.Path("map")).bytes, 25'000'000);
}

TEST_F(SortTest, HashesALongKeyAsItDoesByteByByte) {
  std::mt19937 random(1);
  std::string key;
  for (uint32_t hash = 1; key.size() < 100;) {
    key += static_cast<char>(random());
    hash = 31 * hash + static_cast<int8_t>(key.back());
    EXPECT_EQ(settings.PartitionOf(key, 1009), (hash & INT32_MAX) % 1009);
  }
}

TEST_F(SortTest, LinesTooLongForMemorySortLikeAnyOthers) {
  settings.separator = "::";
  settings.fields = 2;
  // Separators and differences lie around the sizes in which lines are read.
  std::vector<std::string> lines = {"", "x", "x::x::x"};
  for (const size_t size : {4095, 4096, 8191, 69'631, 69'632}) {
    const std::string start(size, 'x');
    for (const char* end : {"", "::a", ":::::b", "::a::c", "::a\1", "\xff"}) {
      lines.push_back(start + end);
    }
    lines.push_back("k::k::" + start + "a");
  }
  for (const char* end : {"::a::b", "::a::a", "::a\1"}) {
    lines.push_back(std::string((1 << 20) + 65'535, 'x') + end);
  }
  lines.push_back("k::k::" + std::string(1 << 20, 'x'));

  std::ranges::sort(lines, [this](const std::string& a, const std::string& b) {
    return settings.ComesBefore({settings.KeyOf(a), a}, {settings.KeyOf(b), b});
  });
  std::vector<std::string> expected(3);
  for (const std::string& line : lines) {
    expected[settings.PartitionOf(settings.KeyOf(line), 3)] += line + "\n";
  }
  std::ranges::shuffle(lines, std::mt19937(1));
  const std::string input = absl::StrJoin(lines, "\n") + "\n";
  settings.merge_factor = 5;
  for (const size_t memory : {2000, 2 << 20}) {
    settings.memory = memory;
    // Not EXPECT_EQ, which would print megabytes.
    EXPECT_TRUE(Sort(input, 3, 50'000) == expected) << memory;
  }
}

TEST_F(SortTest, KeyFieldsOrderLongAndShortLinesAlike) {
  settings.fields = 2;
  settings.comparator = Must(KeyFields::Parse("-k2,2nr", ""));
  const std::string key(70'000, 'k');
  const std::vector<std::string> lines = {"b\t10\t" + std::string(2 << 20, 'v'),
                                          key + "\t9.5",
                                          "a\t9",
                                          "z\t9.0",
                                          key + "\t-0.5",
                                          "y\t-3",
                                          "no second field"};
  const std::string sorted = absl::StrJoin(lines, "\n") + "\n";
  for (const size_t memory : {2000, 8 << 20}) {
    settings.memory = memory;
    EXPECT_TRUE(Sort(absl::StrJoin(lines.rbegin(), lines.rend(), "\n"), 1, 999)
                    .front() == sorted)
        << memory;
  }
}

TEST_F(SortTest, ATotalOrderKeepsKeysThatCompareEqualTogether) {
  settings.comparator = Must(KeyFields::Parse("-n", ""));
  settings.boundary_keys = {"7", "7", "100"};
  EXPECT_THAT(Sort("100\n07\n8\n6\n7.0\n1000\n", 4, 5),
              ::testing::ElementsAre("6\n", "", "07\n7.0\n8\n", "100\n1000\n"));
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
