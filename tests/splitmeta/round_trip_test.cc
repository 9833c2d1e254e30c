// Properties that hold for any input. RapidCheck draws it from a fixed seed.

#include <rapidcheck.h>

#include <string>
#include <vector>

#include "base/text.h"
#include "client/planning/staging.h"
#include "splitmeta/ids.h"
#include "splitmeta/split_planner.h"
#include "splitmeta/writable.h"
#include "tests/support/testing.h"

namespace jobtracker {
namespace {

template <typename Property>
void Holds(Property property) {
  // RapidCheck takes its settings only from here.
  setenv("RC_PARAMS", "seed=1 max_success=300", 0);
  EXPECT_TRUE(rc::check(property));
}

TEST(RoundTrips, Writables) {
  Holds([](int64_t number, int32_t small, const std::string& text) {
    std::string bytes;
    AppendVLong(number, bytes);
    AppendText(text, bytes);
    AppendInt(small, bytes);
    AppendLong(number, bytes);
    WritableReader reader(bytes);
    return reader.ReadVLong() == number && reader.ReadText() == text &&
           reader.ReadInt() == small && reader.ReadLong() == number &&
           reader.ok() && reader.rest().empty();
  });
}

TEST(RoundTrips, SplitFiles) {
  using Drawn = std::tuple<std::string, int64_t, int64_t, std::vector<uint8_t>>;
  using Split = std::tuple<InputSplit, int64_t, std::vector<std::string>>;
  Holds([](const std::vector<Drawn>& drawn) {
    SplitWriter writer(SIZE_MAX);
    std::vector<Split> written;
    for (const auto& [path, start, length, host_numbers] : drawn) {
      std::vector<std::string> hosts;
      for (const int host : host_numbers)
        hosts.push_back(absl::StrCat("h", host));
      const InputSplit split = {.ranges = {{path, start, length}}};
      writer.Add(split, length, hosts);
      written.emplace_back(split, length, hosts);
    }
    std::vector<Split> read;
    const absl::Status status = ForEachSplit(
        std::move(writer).Finish(), "",
        [&read](const auto& meta, const auto& names, const InputSplit& split) {
          std::vector<std::string> hosts;
          for (const LocationIndex host : meta.locations)
            hosts.push_back(names[host]);
          read.emplace_back(split, meta.input_data_length, hosts);
        });
    return status.ok() && read == written;
  });
}

TEST(RoundTrips, Ids) {
  Holds([](uint32_t start, uint16_t job, uint32_t task, uint16_t number,
           bool is_map) {
    const AttemptId id = {{{start, job},
                           is_map ? TaskType::kMap : TaskType::kReduce,
                           static_cast<int32_t>(task / 2)},
                          number};
    return ParseAttemptId(ToString(id)) == id &&
           ParseTaskId(ToString(id.task)) == id.task &&
           ParseJobId(ToString(id.task.job)) == id.task.job;
  });
}

TEST(RoundTrips, PlannedSplitsCoverTheirFile) {
  Holds([](uint16_t length, uint8_t size) {
    const InputFile file = {"/in", length, size + 1};
    int64_t covered = 0;
    for (const PlannedSplit& split : Must(PlanSplits({&file, 1}, {}))) {
      if (split.range.start != covered) return false;
      covered += split.range.length;
    }
    return covered == length;
  });
}

TEST(RoundTrips, ValidTextStaysAsItIs) {
  Holds([](const std::string& bytes) {
    return ToValidUtf8(ToValidUtf8(bytes)) == ToValidUtf8(bytes);
  });
}

}  // namespace

}  // namespace jobtracker
