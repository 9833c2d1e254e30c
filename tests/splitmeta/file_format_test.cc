#include "splitmeta/file_format.h"

#include <string>

#include "tests/support/testing.h"

namespace jobtracker {
namespace {

std::string FormatName(const std::string& head, const char* path = "a") {
  const FileFormat& format = DetectFormat(head, path);
  // A worker sends only the name.
  const FileFormat* found = FindFormat(format.name);
  EXPECT_TRUE(found != nullptr && found->kind == format.kind &&
              found->codec == format.codec &&
              found->is_told_by_nuls == format.is_told_by_nuls)
      << format.name;
  return std::string(format.name);
}

TEST(DetectFormat, TakesNoTextForAFormatThatItStartsLike) {
  for (const char* start :
       {"ORCHID,1",    "ORC\001a",   "PAR1\t2",       "PARENT",   "SEQ\tx",
        "BZh",         "BZh9 is",    "x^2 + 1",       "x\u06a9",  "x\x01y",
        "Obj\x01y",    "RIFF raff",  "GIF89a is old", "PK",       "%PDF-like",
        "BAM\x01z",    "LZ4Block",   "LZIP\x01z",     "RCF\x01z", "]",
        "ORCHID\311E", "\x1b[31mred"}) {
    const std::string head = std::string(start) + "\nmore\n";
    EXPECT_EQ(FormatName(head),
              head.starts_with("ORC") ? "text after the letters ORC" : "text")
        << start;
    EXPECT_EQ(DetectFormat(head, "a").kind, FileFormat::Kind::kText) << start;
  }
}

TEST(DetectFormat, GoesByTheNameOnlyForDamage) {
  using namespace std::string_literals;
  EXPECT_EQ(FormatName("\x1f\x8b\x08", "a.txt"), "gzip");
  EXPECT_EQ(FormatName("unpacked\n", "a.gz"), "text");
  EXPECT_EQ(FormatName("text\n", "a.parquet"), "text");
  EXPECT_EQ(FormatName("PAR1\x15\x04", "a.gz"), "a Parquet file");
  for (const auto& [head, path] : {std::pair("\x1f"s, "a.gz"),
                                   {"BZ", "a.bz2"},
                                   {"\x1e\x8b\x08\0"s, "a.GZ"},
                                   {"\0\0\0"s, "a.snappy"}}) {
    EXPECT_THAT(FormatName(head, path), ::testing::HasSubstr("damaged"))
        << path;
  }
}

TEST(DetectFormat, NeedsNoNulToSeeThatAFileIsBinary) {
  EXPECT_EQ(FormatName("x^\x33\xe4\x02"), "zlib");
  EXPECT_EQ(FormatName("\x68\x81\x1d\xc9\x11"), "zlib");
  EXPECT_EQ(FormatName("Salted__\x17\xc9"), "binary data of no known format");
}

TEST(DetectFormat, TellsUtf16FromRecordsThatEndInNul) {
  using namespace std::string_literals;
  // One line, with a character that has the byte of a line feed.
  EXPECT_EQ(FormatName("\xff\xfe\x0a\x4e\x77\x6d"), "UTF-16");
  EXPECT_EQ(FormatName("\xfe\xff\x0a\x97\0\n"s), "UTF-16");
  const std::string letters = "a\0b\0c\0d\0"s;
  EXPECT_EQ(FormatName(letters), "UTF-16 with no byte order mark");
  EXPECT_EQ(FormatForJob(DetectFormat(letters, "a"), true).name, "text");
}

}  // namespace
}  // namespace jobtracker
