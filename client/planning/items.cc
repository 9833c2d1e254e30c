#include "client/planning/items.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "base/line_joiner.h"
#include "base/status.h"
#include "base/text.h"
#include "storage/codecs/decoder.h"

namespace jobtracker {
namespace {

constexpr size_t kMaxItems = MetaInfoLimits().max_splits;
// Linux starts no program that has a variable of 128 KiB.
constexpr size_t kMaxItemBytes = 64 << 10;
constexpr size_t kMaxItemFileBytes = 1 << 30;

void AddItem(std::string item, SplitWriter& writer) {
  writer.Add(
      {.class_name = std::string(kItemSplitClass), .item = std::move(item)}, 0,
      {});
}

}  // namespace

absl::StatusOr<NumberRange> ParseNumberRange(absl::string_view text) {
  text = absl::StripAsciiWhitespace(text);
  const size_t dash = text.find('-', 1);
  const absl::string_view first =
      absl::StripAsciiWhitespace(text.substr(0, dash));
  NumberRange range;
  if (dash == text.npos || !absl::SimpleAtoi(first, &range.first) ||
      !absl::SimpleAtoi(text.substr(dash + 1), &range.last)) {
    return Invalid("'", text, "' is not two whole numbers, such as 1-100");
  }
  if (range.last < range.first) return Invalid("it ends before it starts");
  if (static_cast<uint64_t>(range.last) - static_cast<uint64_t>(range.first) >=
      kMaxItems) {
    return Invalid("it is over the limit of ", kMaxItems, " tasks a job");
  }
  constexpr size_t kWidestNumber = 20;
  if (absl::StartsWith(first, "0")) {
    range.width = static_cast<int>(std::min(first.size(), kWidestNumber));
  }
  return range;
}

SplitFiles PlanNumbers(const NumberRange& range) {
  SplitWriter writer;
  for (int64_t step = 0; step <= range.last - range.first; ++step) {
    AddItem(absl::StrFormat("%0*d", range.width, range.first + step), writer);
  }
  return std::move(writer).Finish();
}

absl::StatusOr<SplitFiles> PlanLines(std::unique_ptr<InputStream> file,
                                     const std::string& name) {
  absl::StatusOr<DecodedFile> decoded = Decode(std::move(file), name);
  if (IsNotLines(decoded.status())) {
    return Invalid(name, " is not text in UTF-8, or in UTF-16 with its mark");
  }
  RETURN_IF_ERROR(decoded.status());
  SplitWriter writer;
  size_t lines = 0;
  size_t items = 0;
  const auto add = [&](absl::string_view line) {
    ++lines;
    // Files that were concatenated may each start with a byte order mark.
    line = absl::StripPrefix(line, kByteOrderMark);
    if (absl::StripAsciiWhitespace(line).empty()) return absl::OkStatus();
    if (line.size() > kMaxItemBytes || absl::StrContains(line, '\0')) {
      return Invalid("line ", lines, " has a NUL, or is over the limit of ",
                     FormatSize(kMaxItemBytes));
    }
    if (++items > kMaxItems) {
      return Invalid("over the limit of ", kMaxItems, " tasks a job");
    }
    AddItem(std::string(line), writer);
    return absl::OkStatus();
  };
  LineJoiner joiner;
  size_t bytes = 0;
  RETURN_IF_ERROR(decoded->text->ForEachPiece([&](absl::string_view piece) {
    bytes += piece.size();
    return Annotate(name, bytes > kMaxItemFileBytes
                              ? Invalid("larger than the limit of ",
                                        FormatSize(kMaxItemFileBytes))
                              : joiner.Add(piece, add));
  }));
  RETURN_IF_ERROR(Annotate(name, joiner.Finish(add)));
  return std::move(writer).Finish();
}

}  // namespace jobtracker
