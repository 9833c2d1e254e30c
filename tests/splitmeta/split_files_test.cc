#include <filesystem>

#include "base/json.h"
#include "splitmeta/ids.h"
#include "splitmeta/input_split.h"
#include "splitmeta/split_meta_info.h"
#include "splitmeta/split_planner.h"
#include "splitmeta/split_writer.h"
#include "splitmeta/writable.h"
#include "tests/support/testing.h"

namespace jobtracker {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Hosts = std::vector<std::string>;

Hosts HostsOf(const JobSplitMetaInfo& info, const TaskSplitMetaInfo& split) {
  Hosts hosts;
  for (const LocationIndex location : split.locations) {
    hosts.push_back(info.names->hosts[location]);
  }
  return hosts;
}

std::vector<std::string> FixtureNames() {
  std::vector<std::string> names;
  for (const auto& entry :
       std::filesystem::directory_iterator("tests/data/splits")) {
    names.push_back(entry.path().filename());
  }
  return names;
}

std::vector<InputSplit> SplitsOf(const std::string& name) {
  const JobSplitMetaInfo info = Must(
      ReadSplitMetaInfo(Fixture("splits/" + name + "/job.splitmetainfo"), ""));
  std::vector<InputSplit> splits;
  EXPECT_OK(ForEachInputSplit(
      Fixture("splits/" + name + "/job.split"), info.splits,
      [&](const auto&, const InputSplit& split) { splits.push_back(split); }));
  return splits;
}

class HadoopFixture : public ::testing::TestWithParam<std::string> {
 protected:
  static std::string File(const std::string& name) {
    return Fixture("splits/" + GetParam() + "/" + name);
  }
};

TEST_P(HadoopFixture, ReadsAsHadoopDidAndIsWrittenBackTheSame) {
  const Json expected = Json::parse(File("expected.json"))["splits"];
  const JobSplitMetaInfo info =
      Must(ReadSplitMetaInfo(File("job.splitmetainfo"), "here"));
  const std::vector<InputSplit> splits = SplitsOf(GetParam());
  ASSERT_EQ(splits.size(), expected.size());

  SplitWriter writer(SIZE_MAX);
  for (size_t i = 0; i < splits.size(); ++i) {
    const TaskSplitMetaInfo& meta = info.splits[i];
    Json read = {{"start_offset", meta.split_index.start_offset},
                 {"input_data_length", meta.input_data_length},
                 {"locations", HostsOf(info, meta)}};
    if (expected[i].contains("class")) {
      const FileRange& range = splits[i].ranges.at(0);
      read.update({{"class", splits[i].class_name},
                   {"path", range.path},
                   {"start", range.start},
                   {"length", range.length}});
    }
    EXPECT_EQ(read.dump(), expected[i].dump());
    EXPECT_EQ(meta.split_index.split_location, "here");
    writer.Add(splits[i], meta.input_data_length, HostsOf(info, meta));
  }
  const SplitFiles written = std::move(writer).Finish();
  EXPECT_EQ(written.split, File("job.split"));
  EXPECT_EQ(written.meta_info, File("job.splitmetainfo"));
}

TEST_P(HadoopFixture, IsRefusedWhereverItIsCutOff) {
  const std::string whole = File("job.splitmetainfo");
  for (size_t size = 0; size < whole.size(); size += 1 + size / 50) {
    EXPECT_THAT(ErrorOf(ReadSplitMetaInfo(whole.substr(0, size), "")),
                HasSubstr("cut off"));
  }
}

INSTANTIATE_TEST_SUITE_P(All, HadoopFixture,
                         ::testing::ValuesIn(FixtureNames()));

TEST(InputSplit, DecodesCombinedTaggedAndOpaqueSplits) {
  const InputSplit combined = SplitsOf("combine-file-split")[0];
  EXPECT_EQ(combined.kind(), SplitKind::kCombineFile);
  int64_t total = 0;
  for (const FileRange& range : combined.ranges) total += range.length;
  EXPECT_EQ(total, 32100);

  const InputSplit tagged = SplitsOf("tagged-multiple-inputs")[1];
  ASSERT_TRUE(tagged.tag.has_value());
  EXPECT_THAT(tagged.tag->input_format, HasSubstr("InputFormat"));
  EXPECT_EQ(tagged.ranges.at(0).length, 37748736);

  const InputSplit opaque = SplitsOf("mixed-classes")[0];
  EXPECT_EQ(opaque.kind(), SplitKind::kOpaque);
  EXPECT_EQ(opaque.opaque_body, "id=7");
}

TEST(InputSplit, EndsWhereTheNextRecordBeginsInWhateverOrderTheyAreListed) {
  SplitWriter writer;
  for (const char* body : {"a", "bb", "ccc"}) {
    writer.Add({.class_name = "Own", .opaque_body = body}, 1, {});
  }
  const SplitFiles files = std::move(writer).Finish();
  const JobSplitMetaInfo info = Must(ReadSplitMetaInfo(files.meta_info, ""));
  const auto bodies = [&](const std::vector<size_t>& order) {
    std::vector<TaskSplitMetaInfo> index;
    index.reserve(order.size());
    for (const size_t split : order) index.push_back(info.splits[split]);
    std::vector<std::string> read;
    EXPECT_OK(ForEachInputSplit(files.split, index,
                                [&](const auto&, const InputSplit& split) {
                                  read.push_back(split.opaque_body);
                                }));
    return read;
  };
  EXPECT_THAT(bodies({0, 1, 2}), ElementsAre("a", "bb", "ccc"));
  EXPECT_THAT(bodies({2, 0, 1}), ElementsAre("ccc", "a", "bb"));
  EXPECT_THAT(bodies({0, 1, 1, 2}), ElementsAre("a", "bb", "bb", "ccc"));
}

TEST(InputSplit, ReadsHadoop1Paths) {
  for (const std::string& path :
       {std::string("/a"), "hdfs://n/" + std::string(300, 'x')}) {
    std::string record;
    AppendText("org.apache.hadoop.mapred.FileSplit", record);
    record +=
        {static_cast<char>(path.size() >> 8), static_cast<char>(path.size())};
    record += path;
    AppendLong(5, record);
    AppendLong(6, record);
    EXPECT_THAT(Must(DecodeInputSplit(record)).ranges,
                ElementsAre(FileRange{path, 5, 6}));
  }
}

TEST(SplitMetaInfo, NamesWhatIsWrong) {
  const auto error = [](const std::string& bytes) {
    return ErrorOf(ReadSplitMetaInfo(bytes, ""));
  };
  EXPECT_THAT(error("NOT-META\x01\x01"), HasSubstr("wrong magic"));
  EXPECT_THAT(error("META-SPL\x02\x01"), HasSubstr("version 2"));
  EXPECT_THAT(error("META-SPL\x01\xff"), HasSubstr("claims -1 splits"));
  EXPECT_THAT(error("META-SPL\x01\x8c\x7f\xff\xff\xff"),
              HasSubstr("2147483647 splits"));
  EXPECT_THAT(error("META-SPL\x01\x8b\x01\x01\x01\x01\x01"),
              HasSubstr("32 bits"));
  EXPECT_THAT(error("META-SPL\x01\x01\x8c\x7f\xff\xff\xff"),
              HasSubstr("2147483647 hosts"));
}

TEST(SplitMetaInfo, DropsHostsPastTheLimit) {
  const JobSplitMetaInfo info =
      Must(ReadSplitMetaInfo(Fixture("splits/many-locations/job.splitmetainfo"),
                             "", {.max_locations = 2}));
  EXPECT_THAT(HostsOf(info, info.splits[1]), ElementsAre("n11", "n10"));
  EXPECT_EQ(info.splits[4].split_index.start_offset, 379);
}

TEST(SplitMetaInfo, RepairsHostNamesThatAreNotUtf8) {
  const JobSplitMetaInfo info = Must(
      ReadSplitMetaInfo("META-SPL\x01\x01\x01\x02n\xff\x07\x01 trailing", ""));
  EXPECT_THAT(info.names->hosts, ElementsAre("n\uFFFD"));
}

TEST(SplitPlanner, PlansAsHadoopDid) {
  const Json cases = Json::parse(Fixture("planning.json"))["cases"];
  ASSERT_EQ(cases.size(), 28);
  for (const Json& example : cases) {
    SCOPED_TRACE(example["name"].dump());
    std::vector<InputFile> files;
    for (const Json& file : example["files"]) {
      files.push_back({file["path"], file["length"], file["block_size"]});
      for (const Json& block : file["blocks"]) {
        files.back().blocks.push_back(
            {block["offset"], block["hosts"].get<Hosts>()});
      }
    }
    std::vector<PlannedSplit> splits = Must(PlanSplits(
        files, {example["min_split_size"], example["max_split_size"]}));
    if (example["name"] == "bz2-is-split") {  // Our one departure.
      ASSERT_EQ(splits.size(), 1);
      EXPECT_EQ(splits[0].range.length, files[0].length);
      continue;
    }
    ASSERT_EQ(splits.size(), example["splits"].size());
    const auto expect_as = [&](const PlannedSplit& split,
                               const Json& expected) {
      EXPECT_EQ(split.range, (FileRange{expected["path"], expected["start"],
                                        expected["length"]}));
      EXPECT_EQ(split.hosts, expected["hosts"].get<Hosts>());
    };
    for (size_t i = 0; i < splits.size(); ++i)
      expect_as(splits[i], example["splits"][i]);
    SortLargestFirst(splits);
    for (size_t i = 0; i < splits.size(); ++i) {
      expect_as(splits[i],
                example["splits"][example["submit_order"][i].get<size_t>()]);
    }
  }
}

TEST(SplitPlanner, RefusesTooManySplitsBeforeMakingThem) {
  const std::vector<InputFile> files = {{"/big", int64_t{1} << 40, 1 << 26}};
  EXPECT_THAT(ErrorOf(PlanSplits(files, {1, 1})),
              HasSubstr("limit of 20000000"));
}

TEST(Ids, AreHadoops) {
  const AttemptId id = {{{202601311200, 1}, TaskType::kMap, 7}, 1002};
  EXPECT_EQ(ToString(id), "attempt_202601311200_0001_m_000007_1002");
  EXPECT_EQ(ToString(id.task), "task_202601311200_0001_m_000007");
  EXPECT_EQ(ParseAttemptId(ToString(id)), id);
  EXPECT_EQ(ParseJobId("job_202601311200_12345"), (JobId{202601311200, 12345}));
  for (const char* bad :
       {"", "job_1", "job_1_-1", "job_1_1_", "job_1_99999999999"}) {
    EXPECT_FALSE(ParseJobId(bad).has_value()) << bad;
  }
  EXPECT_FALSE(ParseTaskId("task_1_1_x_0").has_value());
}

}  // namespace
}  // namespace jobtracker
