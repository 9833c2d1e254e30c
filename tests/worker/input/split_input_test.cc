#include "worker/input/split_input.h"

#include <random>

#include "absl/strings/escaping.h"
#include "base/json.h"
#include "splitmeta/split_planner.h"
#include "tests/support/testing.h"

namespace jobtracker {
namespace {

using Command = v1::CommandJob;

std::string Decode(const Json& base64) {
  std::string bytes;
  EXPECT_TRUE(absl::Base64Unescape(base64.get<std::string>(), &bytes));
  return bytes;
}

template <typename Reader>
std::string Drain(Reader& reader) {
  std::string text;
  for (absl::string_view bytes; !(bytes = Must(reader.Next())).empty();) {
    text += std::string(bytes);
  }
  return text;
}

std::string Read(const std::vector<FileRange>& ranges,
                 Command::Header header = Command::HEADER_NONE) {
  FileSystems file_systems;
  const RangeOpener opener(file_systems, {}, absl::OkStatus);
  SplitInput input(opener, ranges, header);
  return Drain(input);
}

TEST(SplitInput, GivesEachSplitTheLinesThatHadoopDid) {
  const Json cases = Json::parse(Fixture("lines.json"))["cases"];
  ASSERT_EQ(cases.size(), 25);
  for (const Json& example : cases) {
    SCOPED_TRACE(example["name"].dump());
    const Scratch scratch;
    const std::string data = Decode(example["data_base64"]);
    const std::vector<InputFile> files = {
        {scratch.Write(example["file_name"], data), std::ssize(data), 1 << 20}};
    const std::vector<PlannedSplit> splits =
        Must(PlanSplits(files, {1, example["split_size"]}));
    ASSERT_EQ(splits.size(), example["splits"].size());
    for (size_t i = 0; i < splits.size(); ++i) {
      std::string lines;
      for (const Json& record : example["splits"][i]["records"]) {
        lines += Decode(record["line_base64"]) + "\n";
      }
      EXPECT_EQ(Read({splits[i].range}), lines) << "split " << i;
    }
  }
}

// Hadoop's rule, a line at a time.
std::string LinesOwnedBy(const std::string& file, size_t start, size_t end) {
  std::string lines;
  for (size_t at = 0; at < file.size();) {
    const size_t stop = std::min(file.find_first_of("\r\n", at), file.size());
    if ((at > start || start == 0) && at <= end) {
      lines += file.substr(at, stop - at) + "\n";
    }
    at = stop + (file.compare(stop, 2, "\r\n") == 0 ? 2 : 1);
  }
  return lines;
}

TEST(LineReader, AgreesWithTheRuleWhereverItsBlocksEnd) {
  const Scratch scratch;
  std::mt19937 random(1);
  for (int round = 0; round < 50; ++round) {
    std::string file;
    for (int i = 0; i < 30; ++i) file += "ab\r\n"[random() % 4];
    const std::string path = scratch.Write("file", file);
    for (int64_t start = 0; start <= 30; ++start) {
      const int64_t end = start + static_cast<int64_t>(random() % 12);
      std::string buffer(3 + random() % 5, '\0');
      LineReader reader(Must(LocalFileSystem().Open(path, start)), {start, end},
                        buffer);
      ASSERT_EQ(Drain(reader), LinesOwnedBy(file, start, end))
          << absl::CEscape(file) << " " << start << " to " << end;
    }
  }
}

TEST(SplitInput, SkipsOrRepeatsEachFilesHeader) {
  const Scratch scratch;
  const std::string path =
      scratch.Write("a.csv", "\xEF\xBB\xBFid,name\r\n1,a\r\n2,b\r\n");
  const FileRange inside_header = {path, 0, 5};
  const FileRange rest = {path, 5, 17};
  EXPECT_EQ(Read({inside_header}, Command::HEADER_SKIP), "");
  EXPECT_EQ(Read({rest}, Command::HEADER_SKIP), "1,a\n2,b\n");
  EXPECT_EQ(Read({inside_header}, Command::HEADER_REPEAT), "id,name\n");
  EXPECT_EQ(Read({rest}, Command::HEADER_REPEAT), "id,name\n1,a\n2,b\n");
  EXPECT_EQ(Read({{path, 0, 22}, {path, 0, 12}}, Command::HEADER_SKIP),
            "1,a\n2,b\n1,a\n");
}

}  // namespace
}  // namespace jobtracker
