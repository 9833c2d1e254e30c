#include "base/text.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "absl/time/time.h"
#include "base/status.h"

namespace jobtracker {
namespace {

constexpr absl::string_view kReplacement = "\xEF\xBF\xBD";
constexpr absl::string_view kSizeUnits = "KMGTP";

std::string EscapeControls(absl::string_view bytes, absl::string_view keep) {
  if (std::ranges::all_of(bytes, absl::ascii_isprint)) {
    return std::string(bytes);
  }
  const std::string text = ToValidUtf8(bytes);
  std::string escaped;
  for (size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<uint8_t>(text[i]);
    if (byte == 0xC2 && static_cast<uint8_t>(text[i + 1]) < 0xA0) {
      absl::StrAppendFormat(&escaped, "\\u%04x",
                            static_cast<uint8_t>(text[++i]));
    } else if (absl::ascii_iscntrl(byte) &&
               keep.find(text[i]) == absl::string_view::npos) {
      absl::StrAppendFormat(&escaped, "\\x%02x", byte);
    } else {
      escaped += text[i];
    }
  }
  return escaped;
}

}  // namespace

size_t CharacterLength(absl::string_view text) {
  const auto byte = [text](size_t i) { return static_cast<uint8_t>(text[i]); };
  const uint8_t lead = byte(0);
  if (lead < 0x80) return 1;
  if (lead < 0xC2 || lead > 0xF4) return 0;
  const size_t length = 2 + (lead >= 0xE0 ? 1 : 0) + (lead >= 0xF0 ? 1 : 0);
  if (text.size() < length) return 0;
  for (size_t i = 1; i < length; ++i) {
    if ((byte(i) & 0xC0) != 0x80) return 0;
  }
  const bool overlong =
      (lead == 0xE0 && byte(1) < 0xA0) || (lead == 0xF0 && byte(1) < 0x90);
  const bool out_of_range =
      (lead == 0xED && byte(1) > 0x9F) || (lead == 0xF4 && byte(1) > 0x8F);
  return overlong || out_of_range ? 0 : length;
}

std::string ToValidUtf8(absl::string_view bytes) {
  std::string text;
  text.reserve(bytes.size());
  while (!bytes.empty()) {
    const size_t length = CharacterLength(bytes);
    const absl::string_view character =
        length > 0 ? bytes.substr(0, length) : kReplacement;
    text.append(character.data(), character.size());
    bytes.remove_prefix(std::max<size_t>(length, 1));
  }
  return text;
}

std::string PrintableLine(absl::string_view bytes) {
  return EscapeControls(bytes, "");
}

std::string PrintableText(absl::string_view bytes) {
  return EscapeControls(bytes, "\t\n");
}

int LineAt(absl::string_view text, size_t offset) {
  return 1 + static_cast<int>(std::ranges::count(text.substr(0, offset), '\n'));
}

std::string PercentDecode(absl::string_view text) {
  std::string decoded;
  for (size_t i = 0; i < text.size(); ++i) {
    const bool is_escape = text[i] == '%' && i + 2 < text.size() &&
                           absl::ascii_isxdigit(text[i + 1]) &&
                           absl::ascii_isxdigit(text[i + 2]);
    decoded += is_escape ? absl::HexStringToBytes(text.substr(i + 1, 2))
                         : std::string(1, text[i]);
    if (is_escape) i += 2;
  }
  return decoded;
}

std::string Plural(int64_t count, absl::string_view noun) {
  return absl::StrCat(count, " ", noun, count == 1 ? "" : "s");
}

absl::StatusOr<int64_t> ParseSize(absl::string_view text) {
  const std::string upper =
      absl::AsciiStrToUpper(absl::StripAsciiWhitespace(text));
  absl::string_view number = upper;
  if (!absl::ConsumeSuffix(&number, "IB")) absl::ConsumeSuffix(&number, "B");
  int shift = 0;
  if (const size_t unit = number.empty() ? absl::string_view::npos
                                         : kSizeUnits.find(number.back());
      unit != absl::string_view::npos) {
    shift = 10 * static_cast<int>(unit + 1);
    number.remove_suffix(1);
  }
  double value = 0;
  if (absl::SimpleAtod(number, &value) && value >= 0 &&
      std::ldexp(value, shift) < 0x1p63) {
    return static_cast<int64_t>(std::ldexp(value, shift));
  }
  return Invalid("'", text, "' is not a size; write it like 4096, 64M or 1G");
}

std::string FormatSize(int64_t bytes) {
  if (bytes < 1024) return absl::StrCat(bytes, " B");
  auto value = static_cast<double>(bytes) / 1024;
  size_t unit = 0;
  for (; value >= 1024 && unit + 1 < kSizeUnits.size(); ++unit) value /= 1024;
  return absl::StrFormat("%.1f %ciB", value, kSizeUnits[unit]);
}

absl::StatusOr<Duration> ParseDuration(absl::string_view text) {
  std::string spelling(absl::StripAsciiWhitespace(text));
  int factor = 1;
  if (double days = 0;
      spelling.ends_with('d') &&
      absl::SimpleAtod(spelling.substr(0, spelling.size() - 1), &days)) {
    spelling.back() = 'h';
    factor = 24;
  }
  constexpr absl::Duration kCentury = absl::Hours(100 * 365 * 24);
  absl::Duration duration;
  if (absl::ParseDuration(spelling, &duration) &&
      duration >= absl::ZeroDuration() && duration * factor < kCentury) {
    return absl::ToChronoMilliseconds(duration * factor);
  }
  return Invalid("'", text,
                 "' is not a duration; write it like 500ms, 30s, 2h or 7d");
}

std::string FormatDuration(Duration duration) {
  const absl::Duration exact = absl::FromChrono(duration);
  if (exact < absl::Seconds(1)) return absl::StrCat(duration.count(), "ms");
  return absl::FormatDuration(absl::Trunc(exact, exact < absl::Minutes(1)
                                                     ? absl::Milliseconds(100)
                                                     : absl::Seconds(1)));
}

}  // namespace jobtracker
