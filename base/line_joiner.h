#ifndef BASE_LINE_JOINER_H_
#define BASE_LINE_JOINER_H_

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "base/status.h"
#include "base/text.h"

namespace jobtracker {

enum class LineEnds : uint8_t { kLfCrOrCrLf, kLf };

// Finds the ends of lines in text that comes in pieces, and keeps none of it.
class LineCutter {
 public:
  static constexpr size_t kMaxLineBytes = size_t{256} << 20;

  explicit LineCutter(LineEnds ends = LineEnds::kLfCrOrCrLf) : ends_(ends) {}

  // Calls `take(part, is_last)`, which returns a status, with each part of a
  // line that `bytes` holds.
  template <typename Take>
  absl::Status Add(absl::string_view bytes, Take take) {
    // Two searches for one byte are far quicker than one for either byte.
    size_t lf = bytes.find('\n');
    size_t cr = ends_ == LineEnds::kLf ? bytes.npos : bytes.find('\r');
    for (size_t start = 0; start < bytes.size();) {
      if (std::exchange(after_cr_, false) && bytes[start] == '\n') {
        ++start;
        continue;
      }
      if (lf < start) lf = bytes.find('\n', start);
      if (cr < start) cr = bytes.find('\r', start);
      const size_t end = std::min({lf, cr, bytes.size()});
      line_bytes_ += end - start;
      if (line_bytes_ > kMaxLineBytes) {
        return Invalid("a line is over the limit of ",
                       FormatSize(kMaxLineBytes));
      }
      RETURN_IF_ERROR(
          take(bytes.substr(start, end - start), end < bytes.size()));
      if (end == bytes.size()) break;
      line_bytes_ = 0;
      after_cr_ = end == cr;
      start = end + 1;
    }
    return absl::OkStatus();
  }

  // Whether a line has begun and not ended.
  bool is_in_line() const { return line_bytes_ > 0; }

 private:
  LineEnds ends_;
  size_t line_bytes_ = 0;
  bool after_cr_ = false;
};

// Joins text that comes in pieces into whole lines.
class LineJoiner {
 public:
  static constexpr size_t kMaxLineBytes = LineCutter::kMaxLineBytes;

  explicit LineJoiner(LineEnds ends = LineEnds::kLfCrOrCrLf)
      : ends_(ends), cutter_(ends) {}

  // Calls `take`, which returns a status, with each line that is now complete.
  template <typename Take>
  absl::Status Add(absl::string_view bytes, Take take) {
    return cutter_.Add(bytes, [&](absl::string_view line, bool is_last) {
      if (!is_last || !unfinished_.empty()) {
        line = unfinished_.append(line.data(), line.size());
      }
      if (!is_last) return absl::OkStatus();
      RETURN_IF_ERROR(take(line));
      unfinished_.clear();
      return absl::OkStatus();
    });
  }

  // Calls `take` with the last line, if that has no line ending.
  template <typename Take>
  absl::Status Finish(Take take) {
    cutter_ = LineCutter(ends_);
    return unfinished_.empty() ? absl::OkStatus()
                               : take(std::exchange(unfinished_, {}));
  }

 private:
  LineEnds ends_;
  LineCutter cutter_;
  std::string unfinished_;
};

}  // namespace jobtracker

#endif  // BASE_LINE_JOINER_H_
