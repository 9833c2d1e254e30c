#include "columnar/read/file_bytes.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "arrow/memory_pool.h"

namespace jobtracker::columnar {
namespace {

// Another fetch over a network takes about as long as this many bytes.
constexpr int64_t kLargestGap = 1 << 20;

// Two ranges become one if the gap is at most half of their wanted bytes that
// have not yet paid for a gap. So at most half as much again is fetched.
std::vector<ByteRange> MergeNearRanges(std::vector<ByteRange> ranges) {
  std::ranges::sort(ranges, {}, &ByteRange::offset);
  std::vector<ByteRange> merged;
  int64_t allowance = 0;
  for (const ByteRange& next : ranges) {
    if (!merged.empty()) {
      ByteRange& last = merged.back();
      const int64_t gap = next.offset - (last.offset + last.length);
      allowance += next.length / 2 - std::max<int64_t>(gap, 0);
      if (gap <= kLargestGap && allowance >= 0) {
        last.length =
            std::max(last.length, next.offset + next.length - last.offset);
        continue;
      }
    }
    merged.push_back(next);
    allowance = next.length / 2;
  }
  return merged;
}

class ArrowFile final : public arrow::io::RandomAccessFile {
 public:
  ArrowFile(int64_t length, std::function<Bytes(ByteRange)> read)
      : length_(length), read_(std::move(read)) {}

  using RandomAccessFile::ReadAt;

  Bytes ReadAt(int64_t offset, int64_t length) override {
    return read_({offset, length});
  }
  arrow::Result<int64_t> ReadAt(int64_t offset, int64_t length,
                                void* out) override {
    ARROW_ASSIGN_OR_RAISE(const auto bytes, read_({offset, length}));
    std::copy_n(bytes->data(), bytes->size(), static_cast<uint8_t*>(out));
    return bytes->size();
  }
  arrow::Result<int64_t> GetSize() override { return length_; }
  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }

  // Neither format's reader uses a position.
  arrow::Result<int64_t> Tell() const override { return NoPosition(); }
  arrow::Status Seek(int64_t /*position*/) override { return NoPosition(); }
  Bytes Read(int64_t /*length*/) override { return NoPosition(); }
  arrow::Result<int64_t> Read(int64_t /*length*/, void* /*out*/) override {
    return NoPosition();
  }

 private:
  static arrow::Status NoPosition() {
    return arrow::Status::NotImplemented("the file has no position");
  }

  const int64_t length_;
  const std::function<Bytes(ByteRange)> read_;
};

}  // namespace

Bytes FileBytes::Read(ByteRange range) {
  ARROW_RETURN_NOT_OK(CheckIsInside(range));
  if (range.length == 0) return arrow::Buffer::FromString("");
  if (const auto after = kept_.upper_bound(range.offset);
      after != kept_.begin()) {
    const auto& [offset, kept] = *std::prev(after);
    if (range.offset + range.length <= offset + kept->size()) {
      return arrow::SliceBuffer(kept, range.offset - offset, range.length);
    }
  }
  ARROW_ASSIGN_OR_RAISE(
      const std::shared_ptr<arrow::Buffer> bytes,
      arrow::AllocateBuffer(range.length, arrow::system_memory_pool()));
  Reply ask;
  ask.mutable_fetch()->set_start(range.offset);
  ask.mutable_fetch()->set_length(range.length);
  link_.Send(ask);
  for (int64_t filled = 0; filled < range.length;) {
    filled += static_cast<int64_t>(link_.Receive().data().copy(
        bytes->mutable_data_as<char>() + filled, range.length - filled));
  }
  return kept_[range.offset] = bytes;
}

arrow::Status FileBytes::Prefetch(std::vector<ByteRange> ranges) {
  for (const ByteRange& range : ranges) {
    ARROW_RETURN_NOT_OK(CheckIsInside(range));
  }
  for (const ByteRange& range : MergeNearRanges(std::move(ranges))) {
    ARROW_RETURN_NOT_OK(Read(range));
  }
  return arrow::Status::OK();
}

arrow::Status FileBytes::CheckIsInside(ByteRange range) const {
  return range.offset >= 0 && range.length >= 0 &&
                 range.length <= length_ - range.offset
             ? arrow::Status::OK()
             : arrow::Status::IOError("its metadata points outside it");
}

std::shared_ptr<arrow::io::RandomAccessFile> MakeArrowFile(
    int64_t length, std::function<Bytes(ByteRange)> read) {
  return std::make_shared<ArrowFile>(length, std::move(read));
}

}  // namespace jobtracker::columnar
