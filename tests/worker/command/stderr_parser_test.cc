#include "worker/command/stderr_parser.h"

#include "tests/support/testing.h"

namespace jobtracker {
namespace {

TEST(StderrParser, FindsReportsHoweverTheStreamIsCut) {
  const std::string plain =
      "report\nsee "
      "reporter:status:no\nreporter:counter:bad\nreporter:counter:g,n,x\n\n";
  const std::string stream =
      "reporter:counter:g,n,2\n" + plain +
      "reporter:status: half way\r\nreporter:counter:g,n,-5";
  for (size_t step = 1; step <= stream.size(); ++step) {
    StderrParser parser;
    std::string log;
    for (size_t at = 0; at < stream.size(); at += step) {
      log += parser.Consume(stream.substr(at, step));
    }
    log += parser.Finish();
    EXPECT_EQ(log, plain);
    EXPECT_EQ(parser.TakeStatus(), "half way");
    EXPECT_EQ(parser.counters(), (StderrParser::Counters{{{"g", "n"}, -3}}));
  }
}

TEST(StderrParser, HoldsBackNoEndlessLine) {
  StderrParser parser;
  const std::string line = "reporter:status:" + std::string(100'000, 'x');
  EXPECT_EQ(parser.Consume(line).size(), line.size());
}

}  // namespace
}  // namespace jobtracker
