#include <string>
#include <vector>

#include "base/json.h"
#include "catalog/partitions/partition_filter.h"
#include "catalog/partitions/partition_name.h"
#include "tests/support/testing.h"

namespace jobtracker {
namespace {

using ::testing::HasSubstr;

TEST(PartitionsTest, AreNamedAsTheMetastoreNamesThem) {
  for (const Json& example : Must(ParseJson(Fixture("partition-names.json")))) {
    std::vector<Field> keys;
    for (const Json& key : example["keys"])
      keys.push_back({key.get<std::string>()});
    auto values = example["values"].get<std::vector<std::string>>();
    const auto name = example["directory"].get<std::string>();
    EXPECT_EQ(PartitionName(keys, values), name);
    std::ranges::replace(values, std::string(), std::string(kNullPartition));
    EXPECT_EQ(PartitionValues(name), values);
  }
}

// The numbers of the partitions that it takes, or the error.
std::string Taken(const std::string& text) {
  const std::vector<Field> keys =
      Must(ParseTypes(Must(ParseColumns("s:string,n:int,d:date"))));
  const absl::StatusOr<PartitionFilter> filter =
      ParsePartitionFilter(text, keys);
  if (!filter.ok()) return ErrorOf(filter);
  const std::string null(kNullPartition);
  const std::vector<std::vector<std::string>> partitions = {
      {"a", "-3", "2014-03-09"},
      {"it's", "007", "2014-03-10"},
      {"a/ü", "10", "2015-01-01"},
      {null, null, null}};
  std::string taken;
  for (size_t i = 0; i < partitions.size(); ++i) {
    if ((*filter)(partitions[i])) absl::StrAppend(&taken, i);
  }
  return taken;
}

TEST(PartitionsTest, AFilterComparesByTheKeysType) {
  EXPECT_EQ(Taken(" "), "0123");
  EXPECT_EQ(Taken(R"(S="it's")"), "1");
  EXPECT_EQ(Taken("s='A'"), "");
  EXPECT_EQ(Taken("n=7"), "1");
  EXPECT_EQ(Taken("s like 'a/.'"), "2");
  EXPECT_EQ(Taken("s like '.*t.*s'"), "1");
  EXPECT_EQ(Taken("n is null"), "3");
  EXPECT_EQ(Taken("s IS NOT NULL"), "012");
  EXPECT_EQ(Taken("9>n"), "01");
  EXPECT_EQ(Taken("n != 7"), "02");
  EXPECT_EQ(Taken("n not between -2 and 9"), "02");
  EXPECT_EQ(Taken("d >= 2014-03-10 AND d < '2015-01-01'"), "1");
  EXPECT_EQ(Taken("s like 'a.*'"), "02");
  EXPECT_EQ(Taken("s in ('a', 'a/ü')"), "02");
  EXPECT_EQ(Taken("n=-3 or n=7 and s='x'"), "0");
  EXPECT_EQ(Taken("(n=-3 or n=7) and s<>'a'"), "1");
}

TEST(PartitionsTest, AFilterIsNeverCutShort) {
  for (const char* text : {"s='it''s'", R"(s="a") or s="b")", "s='a' n=7",
                           "s='a' and", "s=a", "s=='a'", "other=1"}) {
    EXPECT_THAT(Taken(text), HasSubstr("expected")) << text;
  }
  EXPECT_THAT(Taken("s='a"), HasSubstr("not closed"));
  EXPECT_THAT(Taken("s like 'a%'"), HasSubstr(".*"));
  EXPECT_THAT(Taken(std::string(1000, '(')), HasSubstr("limit"));
}

}  // namespace
}  // namespace jobtracker
