#include "worker/shuffle/segment.h"

#include <fcntl.h>
#include <isa-l/crc.h>

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "splitmeta/writable.h"

namespace jobtracker {
namespace {

constexpr size_t kWriteBufferBytes = 256 << 10;
constexpr size_t kIndexRecordBytes = 24;

// This is zlib's CRC-32, with whichever vector instructions the processor has.
uint32_t ExtendCrc(uint32_t crc, absl::string_view bytes) {
  return crc32_gzip_refl(crc, reinterpret_cast<const uint8_t*>(bytes.data()),
                         bytes.size());
}

}  // namespace

absl::StatusOr<SegmentWriter> SegmentWriter::Create(std::string path) {
  ASSIGN_OR_RETURN(UniqueFd file,
                   OpenFile(path, O_WRONLY | O_CREAT | O_EXCL, 0600));
  return SegmentWriter(std::move(path), std::move(file));
}

absl::Status SegmentWriter::Append(absl::string_view bytes) {
  open_.raw_size += std::ssize(bytes);
  if (bytes.size() >= kWriteBufferBytes) {
    RETURN_IF_ERROR(Flush());
    crc_ = ExtendCrc(crc_, bytes);
    return Annotate(open_.path, WriteAll(file_.get(), bytes));
  }
  buffer_.append(bytes.data(), bytes.size());
  return buffer_.size() < kWriteBufferBytes ? absl::OkStatus() : Flush();
}

Segment SegmentWriter::EndSegment() {
  AppendInt(static_cast<int32_t>(ExtendCrc(
                std::exchange(crc_, 0), absl::ClippedSubstr(buffer_, summed_))),
            buffer_);
  summed_ = buffer_.size();
  open_.size = open_.raw_size + kSegmentCrcBytes;
  return std::exchange(open_, {open_.path, open_.offset + open_.size});
}

absl::Status SegmentWriter::Flush() {
  crc_ =
      ExtendCrc(crc_, absl::ClippedSubstr(buffer_, std::exchange(summed_, 0)));
  RETURN_IF_ERROR(Annotate(open_.path, WriteAll(file_.get(), buffer_)));
  buffer_.clear();
  return absl::OkStatus();
}

size_t SegmentCheck::Take(absl::string_view bytes) {
  const auto payload = static_cast<size_t>(
      std::clamp<int64_t>(payload_left_, 0, std::ssize(bytes)));
  crc_ = ExtendCrc(crc_, bytes.substr(0, payload));
  payload_left_ -= static_cast<int64_t>(payload);
  absl::StrAppend(&stored_crc_, bytes.substr(payload));
  return payload;
}

absl::Status SegmentCheck::Finish() const {
  std::string expected;
  AppendInt(static_cast<int32_t>(crc_), expected);
  if (payload_left_ == 0 && stored_crc_ == expected) return absl::OkStatus();
  return absl::DataLossError("it is cut off, or does not match its checksum");
}

std::string EncodeIndex(std::span<const Segment> segments) {
  std::string index;
  for (const Segment& segment : segments) {
    for (const int64_t field :
         {segment.offset, segment.raw_size, segment.size}) {
      AppendLong(field, index);
    }
  }
  AppendLong(ExtendCrc(0, index), index);
  return index;
}

absl::Status CheckIndex(absl::string_view index) {
  const absl::string_view records =
      index.substr(0, index.size() / kIndexRecordBytes * kIndexRecordBytes);
  WritableReader trailer(index.substr(records.size()));
  if (trailer.ReadLong() != ExtendCrc(0, records) || !trailer.ok() ||
      !trailer.rest().empty()) {
    return absl::DataLossError("its index is damaged");
  }
  return absl::OkStatus();
}

absl::StatusOr<Segment> FindInIndex(absl::string_view index,
                                    int32_t partition) {
  WritableReader record(
      partition < 0
          ? ""
          : absl::ClippedSubstr(index, partition * kIndexRecordBytes));
  Segment segment = {.offset = record.ReadLong()};
  segment.raw_size = record.ReadLong();
  segment.size = record.ReadLong();
  if (record.ok() && segment.offset >= 0 && segment.size >= 0 &&
      segment.size <= INT64_MAX - segment.offset) {
    return segment;
  }
  return absl::DataLossError(
      absl::StrCat("its index has no partition ", partition));
}

absl::StatusOr<Segment> DecodeIndex(absl::string_view index,
                                    int32_t partition) {
  RETURN_IF_ERROR(CheckIndex(index));
  return FindInIndex(index, partition);
}

}  // namespace jobtracker
