#ifndef BASE_LINE_JOINER_H_
#define BASE_LINE_JOINER_H_

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "absl/strings/strip.h"
#include "base/status.h"
#include "base/text.h"

namespace jobtracker {

// Makes whole lines of text that comes in pieces. LF, CR and CRLF each end one.
class LineJoiner {
 public:
  static constexpr size_t kMaxLineBytes = size_t{256} << 20;

  // Calls `take`, which returns a status, with each line that is now complete.
  template <typename Take>
  absl::Status Add(absl::string_view bytes, Take take) {
    while (!bytes.empty()) {
      if (std::exchange(after_cr_, false) && absl::ConsumePrefix(&bytes, "\n"))
        continue;
      const size_t end =
          std::ranges::find_if(bytes,
                               [](char c) { return c == '\n' || c == '\r'; }) -
          bytes.begin();
      absl::string_view line = bytes.substr(0, end);
      if (end == bytes.size() || !unfinished_.empty())
        line = unfinished_.append(line.data(), line.size());
      if (line.size() > kMaxLineBytes) {
        return Invalid("a line is over the limit of ",
                       FormatSize(kMaxLineBytes));
      }
      if (end == bytes.size()) break;
      RETURN_IF_ERROR(take(line));
      unfinished_.clear();
      after_cr_ = bytes[end] == '\r';
      bytes.remove_prefix(end + 1);
    }
    return absl::OkStatus();
  }

  // The same for a last line with no end.
  template <typename Take>
  absl::Status Finish(Take take) {
    return unfinished_.empty() ? absl::OkStatus()
                               : take(std::exchange(unfinished_, {}));
  }

 private:
  std::string unfinished_;
  bool after_cr_ = false;
};

}  // namespace jobtracker

#endif  // BASE_LINE_JOINER_H_
