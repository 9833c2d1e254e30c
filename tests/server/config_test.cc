#include "server/config.h"

#include "absl/strings/str_replace.h"
#include "tests/support/testing.h"

namespace jobtracker {
namespace {

using ::testing::HasSubstr;

TEST(Config, TheExampleReadsTheSameAsPeopleSaveIt) {
  const std::string clean = Must(ReadFile("examples/jobtracker.toml"));
  for (const std::string& text :
       {clean,
        "\xEF\xBB\xBF" + absl::StrReplaceAll(clean, {{"\n", "\r\n\r\n"}})}) {
    const TrackerConfig config = Must(ParseConfig(text, "c.toml"));
    const QueueSettings& queue = config.scheduler.queues.at("production");
    EXPECT_EQ(queue.weight, 3);
    EXPECT_EQ(queue.min_slots, 16);
    EXPECT_EQ(queue.preempt_after, std::chrono::seconds(30));
    EXPECT_EQ(config.scheduler.queues.at("backfill").order, JobOrder::kFifo);
    EXPECT_EQ(config.scheduler.rack_of_host.at("node3"), "/r2");
    EXPECT_EQ(config.scheduler.host_of_alias.at("192.0.2.11"), "node1");
    EXPECT_EQ(config.limits.max_split_metainfo_size,
              Limits().max_split_metainfo_size);
    EXPECT_EQ(config.limits.max_store_size, Limits().max_store_size);
    EXPECT_EQ(config.limits.max_store_size_per_user,
              Limits().max_store_size_per_user);
  }
}

TEST(Config, ErrorsNameTheFileTheLineAndTheCause) {
  for (const auto& [text, error] : std::map<std::string, std::string>{
           {"\n[queues.a\n", "c.toml:2: "},
           {"\n[queue.a]\n",
            "c.toml:2: queue: unknown setting; here are known: aliases,"},
           {"[queues.a]\n\nwieght = 1", "c.toml:3: wieght: unknown setting"},
           {"[limits]\nmax_store_size = 20", "a size with its unit"},
           {"[limits]\nmax_store_size_per_user = 0", "a size with its unit"},
           {"[queues.a]\nweight = 0",
            "c.toml:2: weight: must be a number from 0.001"},
           {"[queues.a]\nweight = nan", "c.toml:2: weight: must be a number"},
           {"[queues.a]\nmin_slots = '2'", "min_slots: must be a whole number"},
           {"[queues.a]\nmin_slots = 1.5", "min_slots: must be a whole number"},
           {"[queues.a]\nmin_slots = 3\nmax_slots = 2",
            "c.toml:1: a: min_slots is above"},
           {"[workers]\nexpiry = 30",
            "c.toml:2: expiry: '30' is not a duration"},
           {"[placement]\npolicy = 'best'", "choose planned, delay or greedy"},
           {"[racks]\nr1 = ['a']\nr2 = ['a']",
            "c.toml:3: r2: a is in rack r1 too"},
           {"[aliases]\n192.0.2.1 = 'a'", "put a name with dots in quotes"}}) {
    EXPECT_THAT(ErrorOf(ParseConfig(text, "c.toml")), HasSubstr(error));
  }
}

}  // namespace
}  // namespace jobtracker
