#include "worker/input/split_record.h"

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "tests/support/testing.h"

namespace jobtracker {
namespace {

constexpr int64_t kKiB = 1 << 10;
constexpr int64_t kMiB = 1 << 20;

// A tracker that serves one job.split, and counts what it sends.
class SplitFileServer final : public JobFileSource {
 public:
  explicit SplitFileServer(const std::vector<InputSplit>& splits) {
    for (const InputSplit& split : splits) {
      starts_.push_back(std::ssize(file_));
      AppendInputSplit(split, file_);
    }
    starts_.push_back(std::ssize(file_));
  }

  // As the tracker makes it: the last record has no size.
  v1::Launch LaunchOf(size_t map) const {
    v1::Launch launch;
    launch.mutable_split_index()->set_start_offset(starts_[map]);
    if (map + 2 < starts_.size()) launch.set_split_size(SizeOf(map));
    return launch;
  }
  int64_t SizeOf(size_t map) const { return starts_[map + 1] - starts_[map]; }
  std::string RecordOf(size_t map) const {
    return file_.substr(starts_[map], SizeOf(map));
  }

  // From now on it sends pieces of 64 KiB, as an old tracker does.
  void IgnoreLengths() { ignores_lengths_ = true; }
  int calls() const { return calls_; }
  int64_t bytes_sent() const { return bytes_sent_; }

  absl::StatusOr<v1::ReadJobFileResponse> Read(const std::string& /*file*/,
                                               int64_t offset,
                                               int64_t length) override {
    EXPECT_TRUE(length > 0 && length <= kMiB) << length;
    if (ignores_lengths_) length = 64 * kKiB - offset % (64 * kKiB);
    v1::ReadJobFileResponse piece;
    piece.set_data(file_.substr(offset, length));
    piece.set_end_of_file(offset + length > std::ssize(file_));
    ++calls_;
    bytes_sent_ += std::ssize(piece.data());
    return piece;
  }
  absl::Status Await(absl::FunctionRef<bool()> /*is_done*/) override {
    return absl::OkStatus();
  }

 private:
  std::string file_ = "a header";
  std::vector<int64_t> starts_;
  bool ignores_lengths_ = false;
  int calls_ = 0;
  int64_t bytes_sent_ = 0;
};

InputSplit FileSplitOfSize(int64_t path_bytes) {
  return {.ranges = {{"/" + std::string(path_bytes, 'p'), 0, path_bytes}}};
}

InputSplit OpaqueSplitOfSize(int64_t body_bytes) {
  return {.class_name = "example.Split",
          .opaque_body = std::string(body_bytes, 'b')};
}

std::string SavedRecord(const v1::Launch& launch, JobFileSource& source) {
  const Scratch scratch;
  EXPECT_OK(SaveSplitRecord(launch, source, scratch.Path("split")));
  return Must(ReadFile(scratch.Path("split")));
}

TEST(SplitRecord, OneThatComesWithTheLaunchTakesNoCall) {
  SplitFileServer tracker({FileSplitOfSize(5), FileSplitOfSize(6)});
  v1::Launch launch = tracker.LaunchOf(0);
  launch.set_split_record(tracker.RecordOf(0));
  EXPECT_EQ(Must(FetchSplit(launch, tracker)), FileSplitOfSize(5));
  EXPECT_EQ(SavedRecord(launch, tracker), tracker.RecordOf(0));
  EXPECT_EQ(tracker.calls(), 0);
}

TEST(SplitRecord, OnlyItsOwnBytesAreFetched) {
  struct Case {
    int64_t size;
    bool is_last;
    int calls;
  };
  for (const auto [size, is_last, calls] :
       {Case{10, false, 1}, Case{900 * kKiB, false, 1},
        Case{3 * kMiB, false, 4}, Case{10, true, 1}, Case{3 * kMiB, true, 4}}) {
    SCOPED_TRACE(testing::Message() << size << (is_last ? ", last" : ""));
    std::vector splits = {FileSplitOfSize(100), FileSplitOfSize(size)};
    if (!is_last) splits.push_back(FileSplitOfSize(2 * kMiB));
    SplitFileServer for_command(splits);
    EXPECT_TRUE(Must(FetchSplit(for_command.LaunchOf(1), for_command)) ==
                splits[1]);
    EXPECT_EQ(for_command.bytes_sent(), for_command.SizeOf(1));
    EXPECT_EQ(for_command.calls(), calls);

    splits[1] = OpaqueSplitOfSize(size);
    SplitFileServer for_java(splits);
    EXPECT_TRUE(SavedRecord(for_java.LaunchOf(1), for_java) ==
                for_java.RecordOf(1));
    EXPECT_EQ(for_java.bytes_sent(), for_java.SizeOf(1));
    EXPECT_EQ(for_java.calls(), calls);
  }
}

TEST(SplitRecord, ALooseBoundIsNotReadToItsEnd) {
  for (const int64_t bound : {int64_t{0}, 4 * kMiB, INT64_MAX}) {
    SplitFileServer tracker({FileSplitOfSize(10), FileSplitOfSize(5 * kMiB)});
    v1::Launch launch = tracker.LaunchOf(0);
    launch.set_split_size(bound);
    EXPECT_EQ(Must(FetchSplit(launch, tracker)), FileSplitOfSize(10));
    EXPECT_TRUE(SavedRecord(launch, tracker).starts_with(tracker.RecordOf(0)));
    EXPECT_EQ(tracker.bytes_sent(), 2 * 64 * kKiB);
  }
}

TEST(SplitRecord, ATrackerThatIgnoresLengthsWillDo) {
  const std::vector splits = {FileSplitOfSize(200 * kKiB),
                              OpaqueSplitOfSize(200 * kKiB),
                              FileSplitOfSize(10)};
  SplitFileServer tracker(splits);
  tracker.IgnoreLengths();
  for (size_t map = 0; map < splits.size(); ++map) {
    EXPECT_TRUE(SavedRecord(tracker.LaunchOf(map), tracker) ==
                tracker.RecordOf(map));
  }
  v1::Launch launch = tracker.LaunchOf(0);
  launch.clear_split_size();
  EXPECT_TRUE(Must(FetchSplit(launch, tracker)) == splits[0]);
}

TEST(SplitRecord, ADamagedOneIsAnError) {
  SplitFileServer tracker({FileSplitOfSize(10), FileSplitOfSize(10)});
  v1::Launch launch = tracker.LaunchOf(0);
  launch.set_split_size(launch.split_size() - 1);
  EXPECT_EQ(ErrorOf(FetchSplit(launch, tracker)),
            "job.split: the file is cut off");
  launch.mutable_split_index()->set_start_offset(-1);
  EXPECT_EQ(ErrorOf(FetchSplit(launch, tracker)),
            "the split's offset is negative");
}

}  // namespace
}  // namespace jobtracker
