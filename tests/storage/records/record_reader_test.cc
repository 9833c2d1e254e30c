#include "storage/records/record_reader.h"

#include <random>
#include <string>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "tests/support/bytes_stream.h"
#include "tests/support/testing.h"

namespace jobtracker {
namespace {

using RecordKind = RecordFormat::Kind;

// A record as it is stored, and as a command gets it.
struct StoredRecord {
  size_t offset;
  size_t size;
  std::string given;
};

// Each of these parses one record at `at`, in the simplest way.

StoredRecord LinesAt(const std::string& file, size_t at, int64_t lines) {
  StoredRecord record = {at};
  for (; lines > 0 && at < file.size(); --lines) {
    const size_t stop = std::min(file.find_first_of("\r\n", at), file.size());
    record.given += file.substr(at, stop - at) + "\n";
    at = stop + (file.compare(stop, 2, "\r\n") == 0 ? 2 : 1);
  }
  record.size = at - record.offset;
  return record;
}

StoredRecord CsvAt(const std::string& file, size_t at) {
  size_t stop = at;
  for (bool quoted = false; stop < file.size(); ++stop) {
    quoted ^= file[stop] == '"';
    if (!quoted && (file[stop] == '\n' || file[stop] == '\r')) break;
  }
  const size_t size = stop - at + (file.compare(stop, 2, "\r\n") == 0 ? 2 : 1);
  return {at, size, file.substr(at, size)};
}

StoredRecord RecordAt(const std::string& file, size_t at,
                      const RecordFormat& format) {
  if (format.kind == RecordKind::kLines) return LinesAt(file, at, format.lines);
  if (format.kind == RecordKind::kCsv) return CsvAt(file, at);
  const bool is_nul = format.kind == RecordKind::kNul;
  const std::string delimiter =
      is_nul ? std::string(1, '\0') : format.delimiter;
  const size_t text = std::min(file.find(delimiter, at), file.size()) - at;
  return {at, text + delimiter.size(),
          is_nul ? file.substr(at, text + 1) : file.substr(at, text) + "\n"};
}

class RecordReaderTest : public ::testing::TestWithParam<RecordFormat> {
 protected:
  void MakeFile() {
    using namespace std::string_literals;
    const std::vector<std::string> pieces =
        GetParam().kind == RecordKind::kCsv
            ? std::vector<std::string>{"a,",          ",",
                                       "\"\"\"\n\",", "\"\r\n,\"\n",
                                       "\"b\"\r\n",   "\n",
                                       "\r",          "c\r\n"}
            : std::vector<std::string>{"a", "b", "ab", "\r", "\n", "\0"s};
    const size_t mark = random() % 3 == 0 ? 3 : 0;
    file = std::string("\xEF\xBB\xBF", mark);
    for (size_t i = random() % 30; i > 0; --i) {
      file += pieces[random() % pieces.size()];
    }
    records.clear();
    for (size_t at = mark; at < file.size(); at += records.back().size) {
      records.push_back(RecordAt(file, at, GetParam()));
    }
  }

  std::unique_ptr<InputStream> OpenAt(int64_t offset) {
    return std::make_unique<BytesStream>(absl::string_view(file).substr(offset),
                                         1 + random() % 9);
  }

  // Adds the range's records to `count`.
  std::string Read(RecordRange range) {
    std::string buffer(3 + random() % 9, '\0');
    RecordReader reader(OpenAt(range.FirstByteNeeded(GetParam())), "file",
                        GetParam(), range, buffer);
    std::string text;
    for (absl::string_view bytes; !(bytes = Must(reader.Next())).empty();) {
      absl::StrAppend(&text, bytes);
    }
    count += reader.records();
    return text;
  }

  std::mt19937 random{1};
  std::string file;
  std::vector<StoredRecord> records;
  int64_t count = 0;
};

TEST_P(RecordReaderTest, SplitsOfAnySizeHaveEachRecordWholeAndOnce) {
  for (int round = 0; round < 60; ++round) {
    MakeFile();
    SCOPED_TRACE(absl::CEscape(file));
    for (int64_t size = 1; size <= std::ssize(file); size += 1 + size / 4) {
      for (const bool is_aligned : {false, true}) {
        std::vector<int64_t> cuts;
        for (int64_t at = 0; at < std::ssize(file); at += size) {
          cuts.push_back(at);
        }
        if (is_aligned) {
          cuts = Must(FindRecordStarts(OpenAt(0), GetParam(), cuts))
                     .value_or(cuts);
        }
        cuts.push_back(std::ssize(file));
        const bool skips_header = random() % 2 == 0 && !records.empty();
        size_t next = skips_header ? 1 : 0;
        count = 0;
        for (size_t i = 0; i + 1 < cuts.size(); ++i) {
          const std::string text =
              Read({cuts[i], cuts[i + 1], skips_header, is_aligned});
          std::string expected;
          while (expected.size() < text.size() && next < records.size()) {
            expected += records[next++].given;
          }
          ASSERT_EQ(text, expected) << "from " << cuts[i] << " by " << size;
        }
        ASSERT_EQ(next, records.size()) << size;
        ASSERT_EQ(count + (skips_header ? 1 : 0), records.size()) << size;
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(
    EachKind, RecordReaderTest,
    ::testing::Values(RecordFormat{}, RecordFormat{.lines = 4},
                      RecordFormat{RecordKind::kCsv},
                      RecordFormat{RecordKind::kNul},
                      RecordFormat{RecordKind::kDelimited, 1, "\n"},
                      RecordFormat{RecordKind::kDelimited, 1, "\r\n"},
                      RecordFormat{RecordKind::kDelimited, 1, "aab"},
                      RecordFormat{RecordKind::kDelimited, 1, "\n\n"},
                      RecordFormat{RecordKind::kDelimited, 1, "aba"}));

using LinesTest = RecordReaderTest;

TEST_P(LinesTest, BelongToTheSplitThatHadoopsRuleSays) {
  for (int round = 0; round < 50; ++round) {
    MakeFile();
    for (size_t start = 0; start <= file.size(); ++start) {
      const size_t end = start + random() % 12;
      std::string owned;
      for (const StoredRecord& line : records) {
        const size_t at = &line == records.data() ? 0 : line.offset;
        if ((at > start || start == 0) && at <= end) owned += line.given;
      }
      ASSERT_EQ(Read({static_cast<int64_t>(start), static_cast<int64_t>(end)}),
                owned)
          << absl::CEscape(file) << " " << start << " to " << end;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(OneOrMore, LinesTest,
                         ::testing::Values(RecordFormat{},
                                           RecordFormat{.lines = 2}));

TEST(FindRecordStarts, GuessesAtNoCsvThatParsersCouldDisagreeOn) {
  const auto is_known = [](absl::string_view file) {
    return Must(FindRecordStarts(std::make_unique<BytesStream>(file, 2),
                                 {RecordKind::kCsv}, {}))
        .has_value();
  };
  EXPECT_TRUE(is_known("\xEF\xBB\xBF\"a\n\";\"b\"\"\";\"\"\n"));
  EXPECT_FALSE(is_known("5\" disk,b\n"));
  EXPECT_FALSE(is_known("\"a \\\"b\\\" c\"\n"));
  EXPECT_FALSE(is_known("1,size;\"\n2,\"\nfoo,\"\n3,x;\"\n"));
  EXPECT_FALSE(is_known("a,\"cut off"));
}

}  // namespace
}  // namespace jobtracker
