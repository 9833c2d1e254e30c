#include "splitmeta/writable.h"

#include <bit>
#include <utility>

#include "base/status.h"

namespace jobtracker {
namespace {

// A vlong from kSmallestInline to 127 is its own byte. A lower first byte is a
// marker, less the number of bytes that follow.
constexpr int kSmallestInline = -112;
constexpr int kPositiveMarker = -112;
constexpr int kNegativeMarker = -120;

void AppendBigEndian(uint64_t value, int size, std::string& out) {
  for (int shift = 8 * (size - 1); shift >= 0; shift -= 8) {
    out += static_cast<char>(value >> shift);
  }
}

}  // namespace

absl::string_view WritableReader::ReadBytes(size_t size) {
  if (size > rest_.size()) {
    Fail(absl::OutOfRangeError("the file is cut off"));
    return {};
  }
  const absl::string_view bytes(rest_.data(), size);
  rest_.remove_prefix(size);
  return bytes;
}

absl::string_view WritableReader::ReadText() {
  return ReadBytes(CheckCount(ReadVInt(), 1, "bytes of text"));
}

int32_t WritableReader::ReadVInt() {
  const int64_t value = ReadVLong();
  if (std::in_range<int32_t>(value)) return static_cast<int32_t>(value);
  Fail(Invalid("the number ", value, " does not fit 32 bits"));
  return 0;
}

int64_t WritableReader::ReadVLong() {
  const auto first = static_cast<int8_t>(ReadBigEndian(1));
  if (first >= kSmallestInline) return first;
  const bool negative = first < kNegativeMarker;
  const uint64_t bits =
      ReadBigEndian((negative ? kNegativeMarker : kPositiveMarker) - first);
  return static_cast<int64_t>(negative ? ~bits : bits);
}

size_t WritableReader::CheckCount(int32_t count, size_t item_size,
                                  absl::string_view items) {
  if (count < 0) {
    Fail(Invalid("it claims ", count, " ", items));
    return 0;
  }
  if (count * item_size > rest_.size()) {
    Fail(absl::OutOfRangeError(
        absl::StrCat("the file is cut off or damaged: it claims ", count, " ",
                     items, " with ", rest_.size(), " bytes left")));
    return 0;
  }
  return count;
}

uint64_t WritableReader::ReadBigEndian(size_t size) {
  uint64_t value = 0;
  for (const char byte : ReadBytes(size)) {
    value = value << 8 | static_cast<uint8_t>(byte);
  }
  return value;
}

void WritableReader::Fail(const absl::Status& status) {
  status_.Update(status);
  rest_ = {};
}

void AppendText(absl::string_view text, std::string& out) {
  AppendVLong(static_cast<int64_t>(text.size()), out);
  out.append(text.data(), text.size());
}

void AppendInt(int32_t value, std::string& out) {
  AppendBigEndian(static_cast<uint32_t>(value), 4, out);
}

void AppendLong(int64_t value, std::string& out) {
  AppendBigEndian(static_cast<uint64_t>(value), 8, out);
}

void AppendVLong(int64_t value, std::string& out) {
  if (value >= kSmallestInline && value <= INT8_MAX) {
    out += static_cast<char>(value);
    return;
  }
  const auto bits = static_cast<uint64_t>(value < 0 ? ~value : value);
  const int size = (71 - std::countl_zero(bits)) / 8;
  out +=
      static_cast<char>((value < 0 ? kNegativeMarker : kPositiveMarker) - size);
  AppendBigEndian(bits, size, out);
}

}  // namespace jobtracker
