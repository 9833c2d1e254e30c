#include "absl/strings/str_cat.h"
#include "client/planning/input_files.h"
#include "client/planning/job_request.h"
#include "client/planning/manifest.h"
#include "tests/support/testing.h"

namespace jobtracker {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class InputTest : public ::testing::Test {
 protected:
  // The names of the files that `inputs` stand for.
  absl::StatusOr<std::vector<std::string>> List(std::vector<std::string> inputs,
                                                bool recursive = false) {
    for (std::string& input : inputs) input = scratch.Path(input);
    const auto files = ListInputFiles(
        file_systems, inputs, {.recursive = recursive},
        [this](std::string text) { warnings.push_back(std::move(text)); });
    if (!files.ok()) return files.status();
    std::vector<std::string> names;
    for (const InputFile& file : *files) {
      names.push_back(file.path.substr(("file:" + scratch.Path("")).size()));
    }
    return names;
  }

  Scratch scratch;
  FileSystems file_systems;
  std::vector<std::string> warnings;
};

TEST_F(InputTest, ListsInTheOrderGivenAndByName) {
  for (const char* name :
       {"d/b", "d/a", "d/_SUCCESS", "d/.a.crc", "e/x.log", "e/y.txt", "[1]"}) {
    scratch.Write(name, "x");
  }
  EXPECT_THAT(Must(List({"e/*.{txt,log}", "d/", "[1]"})),
              ElementsAre("e/x.log", "e/y.txt", "d/a", "d/b", "[1]"));
}

TEST_F(InputTest, PassesOverNothingInSilence) {
  scratch.Write("d/sub/a", "x");
  scratch.Write("_hidden", "x");
  EXPECT_THAT(ErrorOf(List({"d"})), HasSubstr("sub is a subdirectory"));
  EXPECT_THAT(Must(List({"d"}, true)), ElementsAre("d/sub/a"));
  EXPECT_THAT(ErrorOf(List({"_hidden"})), HasSubstr("hidden from jobs"));
  EXPECT_THAT(ErrorOf(List({"*.csv"})), HasSubstr("nothing matches"));
  EXPECT_THAT(ErrorOf(List({"gone"})), HasSubstr("No such file"));
}

TEST_F(InputTest, TwoStarsMatchEachFileOnceAtAnyDepth) {
  for (const char* name :
       {"g/t.log", "g/a/o.log", "g/a/o.txt", "g/a/b/w.log", "g/a.log/in.log",
        "g/_temporary/h.log", "g/.git/h.log", "g/_SUCCESS"}) {
    scratch.Write(name, "x");
  }
  const auto logs =
      ElementsAre("g/a.log/in.log", "g/a/b/w.log", "g/a/o.log", "g/t.log");
  for (const char* pattern :
       {"g/**/*.log", "g/**.log", "**/**/*.{log,gz}", "g**.log"}) {
    EXPECT_THAT(Must(List({pattern})), logs) << pattern;
  }
  for (const char* pattern : {"g/a/**", "g/a/**/*", "**/a"}) {
    EXPECT_THAT(Must(List({pattern})),
                ElementsAre("g/a/b/w.log", "g/a/o.log", "g/a/o.txt"))
        << pattern;
  }
  EXPECT_THAT(ErrorOf(List({"g/**/*.csv"})), HasSubstr("nothing matches"));
}

TEST_F(InputTest, SaysSoIfFilesMayBeIncomplete) {
  for (const char* name :
       {"up/a", "up/b._COPYING_", "up/c._COPYING_", "up/d.tmp",
        "half/part-00000", "half/_temporary/x"}) {
    scratch.Write(name, "x");
  }
  EXPECT_THAT(Must(List({"up"})), ElementsAre("up/a", "up/d.tmp"));
  EXPECT_THAT(Must(List({"half/part-*"})), ElementsAre("half/part-00000"));
  EXPECT_THAT(
      warnings,
      ElementsAre(HasSubstr("left out (and 1 more"), HasSubstr("d.tmp is read"),
                  HasSubstr("half is the output of a job that has not")));
  for (const char* pattern : {"half", "half/*", "ha*", "half/**"}) {
    EXPECT_THAT(ErrorOf(List({pattern})), HasSubstr("has not succeeded"))
        << pattern;
  }
}

TEST_F(InputTest, WarnsOfAnOutputThatAGlobFindsNothingInYet) {
  for (const char* name :
       {"o/1/part-00000", "o/1/_SUCCESS", "o/2/_temporary/x"}) {
    scratch.Write(name, "x");
  }
  for (const char* pattern : {"o/*/part-*", "o/*/*", "o/**/part-*"}) {
    EXPECT_THAT(Must(List({pattern})), ElementsAre("o/1/part-00000"));
    EXPECT_THAT(std::exchange(warnings, {}),
                ElementsAre(HasSubstr("o/2 is the output")));
  }
}

TEST_F(InputTest, WarnsOfFilesThatALinkRepeats) {
  scratch.Write("d/2024/a", "x");
  std::filesystem::create_directory_symlink("2024", scratch.Path("d/latest"));
  EXPECT_THAT(Must(List({"d"}, true)), ElementsAre("d/2024/a", "d/latest/a"));
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("latest/a is read twice")));
}

TEST_F(InputTest, ManifestReadsTheSameAsPeopleSaveIt) {
  const std::string path = scratch.Write("data", "0123456789");
  const std::string first =
      absl::StrCat(R"({"path": ")", path, R"(", "start": 4})");
  const std::string second =
      R"({"path": "hdfs://nn/x", "length": 1e3, "hosts": ["a"], "start": null})";
  for (const std::string& text :
       {absl::StrCat(first, "\n", second, "\n"),
        absl::StrCat(first, "\r", second),
        absl::StrCat("\xEF\xBB\xBF", first, "\r\n \r\n", second, "\r\n\r\n")}) {
    const std::vector<PlannedSplit> splits =
        Must(ParseManifest(file_systems, text, "m", {}));
    ASSERT_EQ(splits.size(), 2);
    const FileCopy seen = {.identity = Must(LocalFileSystem().Identify(path))};
    EXPECT_EQ(splits[0].range, (FileRange{"file:" + path, 4, 6, {seen}}));
    EXPECT_EQ(splits[1].range, (FileRange{"hdfs://nn/x", 0, 1000}));
    EXPECT_THAT(splits[1].hosts, ElementsAre("a"));
  }
}

TEST_F(InputTest, ManifestErrorsNameTheLineAndTheCause) {
  const auto error = [this](const std::string& line) {
    return ErrorOf(ParseManifest(file_systems, "\r\n" + line, "m.jsonl", {}));
  };
  EXPECT_THAT(error(R"({"path": "/a",})"),
              HasSubstr("m.jsonl:2: not valid JSON: column 15"));
  EXPECT_EQ(error("[]"), "m.jsonl:2: expected a JSON object, found array");
  EXPECT_EQ(error("{}"), "m.jsonl:2: \"path\" is missing");
  EXPECT_THAT(error(R"({"path": "/a", "host": []})"),
              HasSubstr("unknown field \"host\""));
  EXPECT_THAT(error(R"({"path": "/a", "start": -1})"),
              HasSubstr("\"start\" must be a whole"));
  EXPECT_THAT(error(R"({"path": "/a", "hosts": "n1"})"),
              HasSubstr("\"hosts\" must be a list"));
  EXPECT_THAT(error(R"({"path": "/no/such"})"),
              HasSubstr("m.jsonl:2: /no/such: No such file"));
  EXPECT_THAT(error(std::string(1000, '[') + std::string(1000, ']')),
              HasSubstr("limit of 64"));
}

TEST_F(InputTest, FlagsGoBeforeDefinitionsBeforeJobXml) {
  JobRequest request = {.staging_dir = "tests/data/splits/seed-yellow"};
  request.command.set_mapper("cat");
  v1::JobSpec spec = Must(PrepareJob(request)).spec;
  EXPECT_EQ(spec.name(), "word count");
  EXPECT_EQ(spec.max_map_attempts(), 4);
  EXPECT_EQ(spec.output(), "");
  EXPECT_FALSE(spec.properties().contains("fs.defaultFS"));

  request.definitions = {"mapred.job.name=defined", "mapred.map.max.attempts=2",
                         "mapred.job.priority=LOW"};
  request.priority = "very-high";
  spec = Must(PrepareJob(request)).spec;
  EXPECT_EQ(spec.name(), "defined");
  EXPECT_EQ(spec.max_map_attempts(), 2);
  EXPECT_EQ(spec.priority(), v1::PRIORITY_VERY_HIGH);
}

}  // namespace
}  // namespace jobtracker
