#include "storage/records/record_range.h"

#include <algorithm>
#include <utility>

#include "absl/strings/strip.h"
#include "base/status.h"
#include "base/text.h"

namespace jobtracker {
namespace {

// Past the range's end only the rest of one record is wanted.
constexpr int64_t kReadAhead = 4096;
constexpr size_t kNoEnd = RecordScanner::kNoEnd;

}  // namespace

size_t RangeCutter::Boundary::FindIn(absl::string_view block, int64_t offset) {
  const int64_t before = std::max<int64_t>(after_ - offset, 0);
  if (!needs_scan_ && before >= std::ssize(block)) return kNoEnd;
  for (size_t at = needs_scan_ ? 0 : before;;) {
    const size_t taken = scanner_.FindEnd(block.substr(at));
    if (taken == kNoEnd) return kNoEnd;
    at += taken;
    if (offset + static_cast<int64_t>(at) > after_) return at;
  }
}

RangeCutter::RangeCutter(std::unique_ptr<InputStream> in,
                         const RecordFormat& format, RecordRange range,
                         std::span<char> buffer)
    : in_(std::move(in)),
      range_(range),
      buffer_(buffer),
      position_(range.FirstByteNeeded(format)) {
  if (range.start == 0 ? range.skips_first_record_of_file : !range.is_aligned) {
    begin_.emplace(format, range.start);
  }
  if (!range.is_aligned && range.end < INT64_MAX) {
    end_.emplace(format, range.end);
  }
}

absl::StatusOr<std::span<char>> RangeCutter::Next() {
  while (!done_) {
    int64_t offset = position_;
    ASSIGN_OR_RETURN(std::span<char> block, ReadBlock());
    done_ = block.empty();
    absl::string_view bytes(block.data(), block.size());
    if (offset == 0 && absl::ConsumePrefix(&bytes, kByteOrderMark)) {
      offset = kByteOrderMark.size();
      block = block.last(bytes.size());
    }

    size_t from = 0;
    if (begin_) {
      from = begin_->FindIn(bytes, offset);
      const RecordScanner& scanner = begin_->scanner();
      // A header on one line is the same to every parser.
      has_guessed_ |= (range_.start > 0 && scanner.has_stray_quote()) ||
                      (done_ && scanner.is_in_quotes());
      if (from != kNoEnd) begin_.reset();
    }
    const size_t to = end_ ? end_->FindIn(bytes, offset) : kNoEnd;
    done_ |= to != kNoEnd;
    block = block.first(std::min(to, block.size()));
    if (from < block.size()) return block.subspan(from);
  }
  return std::span<char>();
}

absl::StatusOr<std::span<char>> RangeCutter::ReadBlock() {
  const int64_t left =
      std::clamp<int64_t>(range_.end - position_, 0, INT32_MAX);
  const size_t wanted = std::min<size_t>(
      buffer_.size(), range_.is_aligned ? left : left + kReadAhead);
  // A byte order mark must come in one piece.
  const size_t least =
      std::min(wanted, position_ == 0 ? kByteOrderMark.size() : 1);
  ASSIGN_OR_RETURN(const size_t size,
                   in_->ReadAtLeast(least, buffer_.first(wanted)));
  position_ += static_cast<int64_t>(size);
  return buffer_.first(size);
}

absl::StatusOr<std::optional<std::vector<int64_t>>> FindRecordStarts(
    std::unique_ptr<InputStream> in, const RecordFormat& format,
    std::span<const int64_t> offsets) {
  RecordScanner scanner(format);
  std::vector<int64_t> starts;
  int64_t position = 0;
  const auto note_start = [&] {
    while (starts.size() < offsets.size() &&
           offsets[starts.size()] <= position) {
      starts.push_back(position);
    }
  };
  const auto scan = [&](absl::string_view bytes) {
    for (size_t taken = scanner.FindEnd(bytes); taken != kNoEnd;
         taken = scanner.FindEnd(bytes)) {
      bytes.remove_prefix(taken);
      position += static_cast<int64_t>(taken);
      note_start();
    }
    position += std::ssize(bytes);
    return absl::OkStatus();
  };
  note_start();
  ASSIGN_OR_RETURN(const std::string first,
                   in->ReadUpTo(kByteOrderMark.size()));
  if (first == kByteOrderMark) {
    position = std::ssize(first);
  } else {
    RETURN_IF_ERROR(scan(first));
  }
  RETURN_IF_ERROR(in->ForEachPiece(scan));
  if (scanner.has_stray_quote() || scanner.is_in_quotes()) return std::nullopt;
  starts.resize(offsets.size(), position);
  return starts;
}

}  // namespace jobtracker
