// Text that people type and read.

#ifndef BASE_TEXT_H_
#define BASE_TEXT_H_

#include <cstddef>
#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/time.h"

namespace jobtracker {

inline constexpr absl::string_view kByteOrderMark = "\xEF\xBB\xBF";

// The length of the well-formed UTF-8 character that starts `text`, or 0.
size_t CharacterLength(absl::string_view text);

// Replaces each byte that is not part of a UTF-8 character with U+FFFD.
std::string ToValidUtf8(absl::string_view bytes);

// Valid UTF-8 with control characters escaped, so that a terminal shows them
// instead of obeying them. PrintableText keeps tabs and line feeds.
std::string PrintableLine(absl::string_view bytes);
std::string PrintableText(absl::string_view bytes);

// The line, counted from 1, that holds the byte at `offset`.
int LineAt(absl::string_view text, size_t offset);

// A % with no two hexadecimal digits after it stays.
std::string PercentDecode(absl::string_view text);

// "1 task", "2 tasks".
std::string Plural(int64_t count, absl::string_view noun);

// "4096", "64M", "1.5GiB". Units are powers of 1024.
absl::StatusOr<int64_t> ParseSize(absl::string_view text);
std::string FormatSize(int64_t bytes);

// "500ms", "30s", "1h30m", "7d".
absl::StatusOr<Duration> ParseDuration(absl::string_view text);
std::string FormatDuration(Duration duration);

}  // namespace jobtracker

#endif  // BASE_TEXT_H_
