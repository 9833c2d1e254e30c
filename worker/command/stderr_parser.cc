#include "worker/command/stderr_parser.h"

#include <algorithm>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/limits.h"
#include "base/text.h"

namespace jobtracker {
namespace {

constexpr absl::string_view kPrefix = "reporter:";

bool MayBeReport(absl::string_view line) {
  return line.size() <= kMaxMessageTextBytes &&
         absl::StartsWith(kPrefix, line.substr(0, kPrefix.size()));
}

std::string CounterName(absl::string_view text) {
  return ToValidUtf8(text.substr(0, kMaxCounterNameBytes));
}

}  // namespace

std::string StderrParser::Consume(absl::string_view bytes) {
  std::string log;
  while (!bytes.empty()) {
    const absl::string_view piece =
        bytes.substr(0, std::min(bytes.find('\n'), bytes.size() - 1) + 1);
    bytes.remove_prefix(piece.size());
    const bool ends_line = piece.back() == '\n';
    if (in_plain_line_) {
      log.append(piece.data(), piece.size());
    } else {
      line_.append(piece.data(), piece.size());
      in_plain_line_ = !MayBeReport(line_);
      if (in_plain_line_) log += std::exchange(line_, {});
      if (ends_line) log += Finish();
    }
    in_plain_line_ &= !ends_line;
  }
  return log;
}

std::string StderrParser::Finish() {
  std::string line = std::exchange(line_, {});
  return TakeReport(line) ? "" : line;
}

bool StderrParser::TakeReport(absl::string_view line) {
  line = absl::StripTrailingAsciiWhitespace(line);
  if (absl::ConsumePrefix(&line, "reporter:status:")) {
    status_ = ToValidUtf8(absl::StripLeadingAsciiWhitespace(line));
    return true;
  }
  if (!absl::ConsumePrefix(&line, "reporter:counter:")) return false;
  const std::vector<absl::string_view> fields =
      absl::StrSplit(absl::StripLeadingAsciiWhitespace(line), ',');
  int64_t amount = 0;
  if (fields.size() != 3 || !absl::SimpleAtoi(fields[2], &amount)) return false;
  if (counters_.size() <= kMaxCounters) {
    int64_t& value =
        counters_[{CounterName(fields[0]), CounterName(fields[1])}];
    value = SaturatingAdd(value, amount);
  }
  return true;
}

}  // namespace jobtracker
