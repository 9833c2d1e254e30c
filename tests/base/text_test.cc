#include "base/text.h"

#include "base/address.h"
#include "tests/support/testing.h"

namespace jobtracker {
namespace {

TEST(Text, KeepsUtf8AndReplacesTheRest) {
  EXPECT_EQ(ToValidUtf8("nœud 源 😀"), "nœud 源 😀");
  EXPECT_EQ(ToValidUtf8("a\xffz"), "a\uFFFDz");
  EXPECT_EQ(ToValidUtf8("\xe6\xba"), "\uFFFD\uFFFD");
  EXPECT_EQ(ToValidUtf8("\xc0\x80"), "\uFFFD\uFFFD");            // Overlong.
  EXPECT_EQ(ToValidUtf8("\xed\xa0\x80"), "\uFFFD\uFFFD\uFFFD");  // Surrogate.
  EXPECT_EQ(ToValidUtf8("\xf4\x90\x80\x80"),
            "\uFFFD\uFFFD\uFFFD\uFFFD");  // Too high.
}

TEST(Text, EscapesWhatATerminalWouldObey) {
  EXPECT_EQ(PrintableLine("a\x1b[2J\n\xc2\x9b"), "a\\x1b[2J\\x0a\\u009b");
  EXPECT_EQ(PrintableText("a\tb\r\n£"), "a\tb\\x0d\n£");
}

TEST(Text, ParsesSizes) {
  EXPECT_EQ(Must(ParseSize("4096")), 4096);
  EXPECT_EQ(Must(ParseSize("64M")), 64 << 20);
  EXPECT_EQ(Must(ParseSize("64 mb")), 64 << 20);
  EXPECT_EQ(Must(ParseSize("1.5GiB")), 3LL << 29);
  for (const char* bad : {"", "M", "-1", "12X", "nan", "9999999P", "1,5G"}) {
    EXPECT_FALSE(ParseSize(bad).ok()) << bad;
  }
}

TEST(Text, ParsesDurations) {
  EXPECT_EQ(Must(ParseDuration("500ms")), Duration(500));
  EXPECT_EQ(Must(ParseDuration("1h30m")), std::chrono::minutes(90));
  EXPECT_EQ(Must(ParseDuration("7d")), std::chrono::days(7));
  for (const char* bad : {"", "30", "-1s", "inf", "soon", "1h2d"}) {
    EXPECT_FALSE(ParseDuration(bad).ok()) << bad;
  }
}

TEST(Address, KnowsLoopbackBySpellingAlone) {
  EXPECT_TRUE(IsLoopback("127.8.0.1"));
  EXPECT_TRUE(IsLoopback(Must(ParseHostPort("[::1]:80")).host));
  EXPECT_FALSE(IsLoopback("0.0.0.0"));
  EXPECT_FALSE(IsLoopback("127.0.0.1.example"));
  EXPECT_FALSE(ParseHostPort("host:65536").ok());
  EXPECT_FALSE(ParseHostPort("host").ok());
}

}  // namespace
}  // namespace jobtracker
