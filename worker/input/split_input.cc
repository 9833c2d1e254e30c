#include "worker/input/split_input.h"

#include <algorithm>
#include <utility>

#include "base/status.h"
#include "splitmeta/split_planner.h"
#include "storage/decompressor.h"

namespace jobtracker {
namespace {

bool IsCompressed(const FileRange& range) {
  return CompressionOf(range.path) != Compression::kNone;
}

absl::StatusOr<std::unique_ptr<InputStream>> OpenRange(
    const RangeOpener& opener, const FileRange& range) {
  ASSIGN_OR_RETURN(auto in, opener.Open(range));
  switch (CompressionOf(range.path)) {
    case Compression::kNone:
      return in;
    case Compression::kGzip:
    case Compression::kDeflate:
      return Inflate(std::move(in), range.path);
    case Compression::kBzip2:
      return DecompressBzip2(std::move(in), range.path);
    case Compression::kZstd:
      return DecompressZstd(std::move(in), range.path);
    default:
      return absl::UnimplementedError(
          absl::StrCat(range.path,
                       ": only gzip, deflate, bzip2 and zstd can be read; use "
                       "--stdin none and let the command open the file"));
  }
}

// Counts in blocks whose total fits in a byte, which the compiler vectorizes
// well.
int64_t CountLines(absl::string_view text) {
  constexpr size_t kRun = 128;
  int64_t lines = 0;
  for (; text.size() >= kRun; text.remove_prefix(kRun)) {
    uint8_t in_run = 0;
    for (size_t i = 0; i < kRun; ++i) in_run += text[i] == '\n' ? 1 : 0;
    lines += in_run;
  }
  return lines + std::ranges::count(text, '\n');
}

}  // namespace

SplitInput::SplitInput(const RangeOpener& opener,
                       const std::vector<FileRange>& ranges,
                       v1::CommandJob::Header header)
    : opener_(opener) {
  for (const FileRange& range : ranges) {
    if (range.start > 0 && IsCompressed(range)) continue;
    if (range.start > 0 && header == v1::CommandJob::HEADER_REPEAT) {
      // An empty range at the start of a file owns exactly its first line.
      parts_.push_back({{range.path, 0, 0, range.copies}, false});
    }
    parts_.push_back({range, header == v1::CommandJob::HEADER_SKIP});
    total_bytes_ += static_cast<double>(range.length);
  }
}

absl::StatusOr<absl::string_view> SplitInput::Next() {
  while (true) {
    if (reader_) {
      ASSIGN_OR_RETURN(const absl::string_view bytes, reader_->Next());
      lines_ += CountLines(bytes);
      if (!bytes.empty()) return bytes;
      finished_bytes_ +=
          static_cast<double>(parts_[next_part_ - 1].range.length);
      reader_.reset();
    }
    if (next_part_ == parts_.size()) return "";
    RETURN_IF_ERROR(Open(parts_[next_part_++]));
  }
}

double SplitInput::progress() const {
  double done = finished_bytes_;
  if (reader_) {
    const FileRange& range = parts_[next_part_ - 1].range;
    if (!IsCompressed(range)) {
      done += static_cast<double>(reader_->position() - range.start);
    }
  }
  return total_bytes_ > 0 ? std::min(1.0, done / total_bytes_) : 0;
}

absl::Status SplitInput::Open(const Part& part) {
  const FileRange& range = part.range;
  if (range.start < 0 || range.length < 0) {
    return Invalid("the split has a negative start or length");
  }
  ASSIGN_OR_RETURN(std::unique_ptr<InputStream> in, OpenRange(opener_, range));
  const int64_t length = IsCompressed(range) ? INT64_MAX : range.length;
  if (buffer_ == nullptr) {
    buffer_ = std::make_unique_for_overwrite<Buffer>();
  }
  reader_.emplace(
      std::move(in),
      LineReader::Range{range.start,
                        range.start + std::min(length, INT64_MAX - range.start),
                        part.skip_first_line},
      *buffer_);
  return absl::OkStatus();
}

}  // namespace jobtracker
