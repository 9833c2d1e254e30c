#include "storage/records/record_scanner.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"

namespace jobtracker {
namespace {

bool IsLineBreak(char byte) { return byte == '\n' || byte == '\r'; }

size_t FindLineBreak(absl::string_view bytes) {
  const auto* found = std::ranges::find_if(bytes, IsLineBreak);
  return found == bytes.end() ? RecordScanner::kNoEnd : found - bytes.begin();
}

// In a run such as "\n\n\n", which two bytes are the delimiter "\n\n" depends
// on where the run starts.
bool CanOverlapItself(absl::string_view delimiter) {
  for (size_t size = 1; size < delimiter.size(); ++size) {
    if (absl::EndsWith(delimiter, delimiter.substr(0, size))) return true;
  }
  return false;
}

}  // namespace

bool RecordFormat::needs_scan() const {
  return kind == Kind::kCsv || lines > 1 || CanOverlapItself(delimiter);
}

bool RecordFormat::ends_in_nul() const {
  return kind == Kind::kNul || absl::StrContains(delimiter, '\0');
}

size_t RecordScanner::FindEnd(absl::string_view bytes) {
  if (format_.kind == RecordFormat::Kind::kDelimited) {
    return FindDelimiterEnd(bytes);
  }
  if (format_.kind == RecordFormat::Kind::kNul) {
    const size_t nul = bytes.find('\0');
    return nul == kNoEnd ? kNoEnd : nul + 1;
  }
  size_t taken = 0;
  for (; lines_in_record_ < format_.lines; ++lines_in_record_) {
    const size_t line = FindLineEnd(bytes.substr(taken));
    if (line == kNoEnd) return kNoEnd;
    taken += line;
  }
  lines_in_record_ = 0;
  return taken;
}

size_t RecordScanner::FindLineEnd(absl::string_view bytes) {
  size_t taken = 0;
  if (!after_cr_) {
    taken = format_.kind == RecordFormat::Kind::kCsv ? FindCsvLineBreak(bytes)
                                                     : FindLineBreak(bytes);
    if (taken == kNoEnd) return kNoEnd;
    if (bytes[taken++] == '\n') return taken;
  }
  after_cr_ = taken == bytes.size();
  if (after_cr_) return kNoEnd;
  return bytes[taken] == '\n' ? taken + 1 : taken;
}

size_t RecordScanner::FindCsvLineBreak(absl::string_view bytes) {
  for (size_t i = 0; i < bytes.size(); ++i) {
    if (csv_ == Csv::kInQuotes) {
      i = bytes.find('"', i);
      if (i == kNoEnd) break;
      csv_ = Csv::kAfterQuote;
      continue;
    }
    const size_t mark = std::find_if(bytes.begin() + i, bytes.end(),
                                     [](char byte) {
                                       return byte == '"' || IsLineBreak(byte);
                                     }) -
                        bytes.begin();
    PassOver(bytes.substr(i, mark - i));
    i = mark;
    if (i == bytes.size()) break;
    if (IsLineBreak(bytes[i])) {
      csv_ = Csv::kFieldStart;
      last_separator_ = 0;
      return i;
    }
    if (csv_ == Csv::kInField) {
      has_stray_quote_ = true;
    } else {
      OpenQuotes();
    }
  }
  return kNoEnd;
}

// Any of the usual separators starts a field. That is right for a valid file
// with any one of them, since it has no quote in a field that is not quoted.
void RecordScanner::PassOver(absl::string_view text) {
  const auto is_separator = [](char byte) {
    return byte == ',' || byte == ';' || byte == '\t' || byte == '|';
  };
  if (text.empty()) return;
  has_stray_quote_ |= csv_ == Csv::kAfterQuote && !is_separator(text.front());
  csv_ = is_separator(text.back()) ? Csv::kFieldStart : Csv::kInField;
  if (csv_ == Csv::kFieldStart) last_separator_ = text.back();
}

// A file has one separator, so if quotes follow two, some of them are stray.
void RecordScanner::OpenQuotes() {
  csv_ = Csv::kInQuotes;
  if (last_separator_ == 0) return;
  has_stray_quote_ |= separator_ != 0 && separator_ != last_separator_;
  separator_ = last_separator_;
}

size_t RecordScanner::FindDelimiterEnd(absl::string_view bytes) {
  const std::string& delimiter = format_.delimiter;
  const size_t longest_tail = delimiter.size() - 1;
  if (const size_t before = tail_.size(); before > 0) {
    tail_.append(bytes.data(), std::min(bytes.size(), longest_tail));
    if (const size_t found = tail_.find(delimiter); found != kNoEnd) {
      tail_.clear();
      return found + delimiter.size() - before;
    }
    tail_.resize(before);
  }
  if (const size_t found = bytes.find(delimiter); found != kNoEnd) {
    tail_.clear();
    return found + delimiter.size();
  }
  const size_t kept = std::min(bytes.size(), longest_tail);
  tail_.append(bytes.end() - kept, kept);
  tail_.erase(0, tail_.size() - std::min(tail_.size(), longest_tail));
  return kNoEnd;
}

}  // namespace jobtracker
