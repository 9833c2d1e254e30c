// A map's output on disk, as Hadoop lays it out: a file with one segment for
// each reduce, and an index of them. Command jobs and Java jobs differ only in
// what a segment holds.

#ifndef WORKER_SHUFFLE_SEGMENT_H_
#define WORKER_SHUFFLE_SEGMENT_H_

#include <cstdint>
#include <span>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/files.h"

namespace jobtracker {

inline constexpr const char* kMapOutputDirectory = "output";
inline constexpr const char* kMapOutputFile = "file.out";
inline constexpr const char* kMapOutputIndex = "file.out.index";
inline constexpr int64_t kSegmentCrcBytes = 4;

// Part of a file: some bytes, and then their CRC-32.
struct Segment {
  std::string path;
  int64_t offset = 0;
  int64_t size = 0;
  // Before any compression, and without the CRC-32.
  int64_t raw_size = 0;
};

// Writes one segment after another into a new file.
class SegmentWriter {
 public:
  static absl::StatusOr<SegmentWriter> Create(std::string path);

  absl::Status Append(absl::string_view bytes);
  // The segment can be read once Flush has returned.
  Segment EndSegment();
  absl::Status Flush();

 private:
  SegmentWriter(std::string path, UniqueFd file)
      : file_(std::move(file)), open_{std::move(path)} {}

  UniqueFd file_;
  Segment open_;
  // The bytes of `buffer_` from `summed_` on are not yet in `crc_`.
  std::string buffer_;
  size_t summed_ = 0;
  uint32_t crc_ = 0;
};

// Verifies a segment's checksum as its bytes are read.
class SegmentCheck {
 public:
  explicit SegmentCheck(int64_t size)
      : payload_left_(size - kSegmentCrcBytes) {}

  // Returns how many of the bytes come before the CRC-32.
  size_t Take(absl::string_view bytes);
  // kDataLoss unless that was the whole segment, unchanged.
  absl::Status Finish() const;

 private:
  int64_t payload_left_;
  uint32_t crc_ = 0;
  std::string stored_crc_;
};

std::string EncodeIndex(std::span<const Segment> segments);
// kDataLoss unless the index matches its checksum.
absl::Status CheckIndex(absl::string_view index);
// For an index that has been checked. The result has no path.
absl::StatusOr<Segment> FindInIndex(absl::string_view index, int32_t partition);
// Both of the above.
absl::StatusOr<Segment> DecodeIndex(absl::string_view index, int32_t partition);

}  // namespace jobtracker

#endif  // WORKER_SHUFFLE_SEGMENT_H_
