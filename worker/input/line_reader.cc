#include "worker/input/line_reader.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/status.h"
#include "base/text.h"

namespace jobtracker {
namespace {

// Past the range's end only the rest of one line is wanted.
constexpr int64_t kReadAhead = 4096;

// The index of the first CR or LF from `from` on, or the block's size.
size_t FindTerminator(std::span<const char> block, size_t from) {
  const auto rest = block.subspan(std::min(from, block.size()));
  return block.size() - rest.size() +
         (std::ranges::find_if(rest,
                               [](char c) { return c == '\n' || c == '\r'; }) -
          rest.begin());
}

}  // namespace

LineReader::LineReader(std::unique_ptr<InputStream> in, Range range,
                       std::span<char> buffer)
    : in_(std::move(in)),
      end_(range.end),
      buffer_(buffer),
      position_(range.start),
      skipping_(range.start > 0 || range.skip_first_line_of_file) {}

absl::StatusOr<absl::string_view> LineReader::Next() {
  while (!done_) {
    const int64_t offset = position_;
    ASSIGN_OR_RETURN(std::span<char> block, ReadBlock());
    if (block.empty()) {
      done_ = true;
      return in_line_ ? "\n" : "";
    }
    // The last line is the one whose terminator is the first from `end_` on.
    const size_t last =
        FindTerminator(block, std::max<int64_t>(end_ - offset, 0));
    done_ = last < block.size();
    if (done_) block = block.first(last + 1);

    if (offset == 0 && std::string_view(block.data(), block.size())
                           .starts_with(kByteOrderMark.data())) {
      block = block.subspan(kByteOrderMark.size());
    }
    if (skipping_) {
      const size_t first = FindTerminator(block, 0);
      if (first == block.size()) continue;
      skipping_ = false;
      after_cr_ = block[first] == '\r';
      block = block.subspan(first + 1);
    }
    block = Normalize(block);
    if (block.empty()) continue;
    in_line_ = block.back() != '\n';
    return absl::string_view(block.data(), block.size());
  }
  return "";
}

absl::StatusOr<std::span<char>> LineReader::ReadBlock() {
  const int64_t left = std::clamp<int64_t>(end_ - position_, 0, INT32_MAX);
  const size_t wanted = std::min<size_t>(buffer_.size(), left + kReadAhead);
  // A byte order mark must come in one piece.
  const size_t least = position_ == 0 ? kByteOrderMark.size() : 1;
  size_t size = 0;
  while (size < least) {
    ASSIGN_OR_RETURN(const size_t count,
                     in_->Read(buffer_.data() + size, wanted - size));
    if (count == 0) break;
    size += count;
  }
  position_ += static_cast<int64_t>(size);
  return buffer_.first(size);
}

std::span<char> LineReader::Normalize(std::span<char> block) {
  if (block.empty() || (!after_cr_ && std::memchr(block.data(), '\r',
                                                  block.size()) == nullptr)) {
    return block;
  }
  size_t size = 0;
  for (const char c : block) {
    const bool ends_crlf = std::exchange(after_cr_, c == '\r') && c == '\n';
    if (!ends_crlf) block[size++] = c == '\r' ? '\n' : c;
  }
  return block.first(size);
}

}  // namespace jobtracker
