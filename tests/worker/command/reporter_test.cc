#include "worker/command/reporter.h"

#include "tests/testing.h"

namespace jobtracker {
namespace {

TEST(Reporter, FindsReportsHoweverTheStreamIsCut) {
  const std::string plain =
      "report\nsee "
      "reporter:status:no\nreporter:counter:bad\nreporter:counter:g,n,x\n\n";
  const std::string stream =
      "reporter:counter:g,n,2\n" + plain +
      "reporter:status: half way\r\nreporter:counter:g,n,-5";
  for (size_t step = 1; step <= stream.size(); ++step) {
    Reporter reporter;
    std::string log;
    for (size_t at = 0; at < stream.size(); at += step) {
      log += reporter.Consume(stream.substr(at, step));
    }
    log += reporter.Finish();
    EXPECT_EQ(log, plain);
    EXPECT_EQ(reporter.TakeStatus(), "half way");
    EXPECT_EQ(reporter.counters(), (Reporter::Counters{{{"g", "n"}, -3}}));
  }
}

TEST(Reporter, HoldsBackNoEndlessLine) {
  Reporter reporter;
  const std::string line = "reporter:status:" + std::string(100'000, 'x');
  EXPECT_EQ(reporter.Consume(line).size(), line.size());
}

}  // namespace
}  // namespace jobtracker
