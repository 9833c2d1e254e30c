#include "cli/terminal/output.h"

#include <google/protobuf/reflection.h>

#include <algorithm>
#include <cstdio>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "absl/time/time.h"
#include "base/json.h"
#include "base/status.h"
#include "base/text.h"
#include "jobtracker/v1/job.pb.h"

namespace jobtracker::cli {
namespace {

size_t CountCharacters(const std::string& text) {
  return std::ranges::count_if(text, [](char c) { return (c & 0xC0) != 0x80; });
}

}  // namespace

void PrintBytes(absl::string_view bytes) {
  if (!bytes.empty()) std::fwrite(bytes.data(), 1, bytes.size(), stdout);
}

void PrintLine(absl::string_view text) {
  PrintBytes(PrintableText(text) + "\n");
}

void PrintToStderr(absl::string_view text) {
  std::fflush(stdout);
  std::fputs((PrintableText(text) + "\n").c_str(), stderr);
}

void PrintWarning(absl::string_view text) {
  PrintToStderr(absl::StrCat("warning: ", text));
}

absl::Status FlushStdout() {
  if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) {
    return absl::OkStatus();
  }
  return absl::DataLossError("could not write all of the standard output");
}

void PrintJson(const google::protobuf::Message& message) {
  PrintBytes(ToText(ToJson(message)) + "\n");
}

void JsonListPrinter::Add(absl::string_view json) {
  PrintBytes(start_.empty() ? ",\n" : std::exchange(start_, {}) + "\n");
  PrintBytes(json);
}

void JsonListPrinter::Finish() { PrintBytes(start_ + "]}\n"); }

std::string FormatTime(int64_t millis) {
  if (millis == 0) return "-";
  return absl::FormatTime("%Y-%m-%d %H:%M:%S", absl::FromUnixMillis(millis),
                          absl::LocalTimeZone());
}

std::string FormatPercent(double share) {
  return absl::StrFormat("%.0f%%", share * 100);
}

void Table::Add(std::vector<std::string> cells) {
  widths_.resize(std::max(widths_.size(), cells.size()));
  for (size_t i = 0; i < cells.size(); ++i) {
    cells[i] = PrintableLine(cells[i]);
    widths_[i] = std::max(widths_[i], CountCharacters(cells[i]));
  }
  rows_.push_back(std::move(cells));
  // A very long table is printed in parts, each aligned on its own.
  constexpr size_t kMaxRowsHeld = 10'000;
  if (rows_.size() == kMaxRowsHeld) Print();
}

void Table::Print() {
  for (const std::vector<std::string>& row : std::exchange(rows_, {})) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      line.append(row[i]).append(widths_[i] + 2 - CountCharacters(row[i]), ' ');
    }
    absl::StripTrailingAsciiWhitespace(&line);
    PrintBytes(line + "\n");
  }
}

}  // namespace jobtracker::cli
