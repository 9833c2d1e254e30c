#include "worker/input/split_input.h"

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
  SplitInput input(opener, ranges, {header});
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

TEST(SplitInput, GivesTheHeaderOfManyFilesOnceAndOnlyIfTheyAgree) {
  const Scratch scratch;
  const auto whole = [&](const std::string& name, const std::string& text) {
    return FileRange{scratch.Write(name, text), 0, std::ssize(text)};
  };
  std::vector<FileRange> files = {whole("empty", ""), whole("bare", "id"),
                                  whole("a", "id\r\n1"), whole("b", "id\n2\n")};
  EXPECT_EQ(Read(files, Command::HEADER_REPEAT), "id\n1\n2\n");
  files.push_back(whole("other", "name\n3\n"));
  EXPECT_THAT([&] { Read(files, Command::HEADER_REPEAT); },
              ::testing::ThrowsMessage<std::runtime_error>(
                  ::testing::HasSubstr("other has another header")));
}

}  // namespace
}  // namespace jobtracker
