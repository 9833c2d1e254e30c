#include "storage/records/record_reader.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/status.h"
#include "base/text.h"

namespace jobtracker {
namespace {

// Counts in blocks whose total fits in a byte, which the compiler vectorizes
// well.
int64_t CountLines(absl::string_view text) {
  constexpr size_t kRun = 128;
  int64_t lines = 0;
  for (; text.size() >= kRun; text.remove_prefix(kRun)) {
    uint8_t in_run = 0;
    for (size_t i = 0; i < kRun; ++i) in_run += text[i] == '\n' ? 1 : 0;
    lines += in_run;
  }
  return lines + std::ranges::count(text, '\n');
}

}  // namespace

RecordReader::RecordReader(std::unique_ptr<InputStream> in, std::string name,
                           RecordFormat format, RecordRange range,
                           std::span<char> buffer)
    : name_(std::move(name)),
      format_(std::move(format)),
      cutter_(std::move(in), format_, range, buffer) {}

absl::StatusOr<absl::string_view> RecordReader::Next() {
  absl::string_view bytes;
  while (bytes.empty() && !done_) {
    ASSIGN_OR_RETURN(const std::span<char> block, cutter_.Next());
    if (cutter_.has_guessed()) {
      return Invalid(name_,
                     " is not valid CSV: it has a stray quote, so where its "
                     "records start cannot be known");
    }
    done_ = block.empty();
    if (done_) return Finish();
    if (format_.kind == RecordFormat::Kind::kLines) {
      bytes = NormalizeLines(block);
    } else if (format_.kind == RecordFormat::Kind::kDelimited) {
      bytes = ReplaceDelimiters({block.data(), block.size()});
    } else {
      bytes = CountRecords({block.data(), block.size()});
    }
  }
  return bytes;
}

int64_t RecordReader::records() const {
  return (ended_ + (is_open_ ? 1 : 0) + format_.lines - 1) / format_.lines;
}

absl::StatusOr<absl::string_view> RecordReader::Gap() const {
  if (const int64_t lines = ended_ % format_.lines; lines > 0) {
    return Invalid(name_, " ends with a record of ", Plural(lines, "line"),
                   ", not ", format_.lines, ", so it may be cut off");
  }
  if (!is_open_ || after_cr_) return "";
  return format_.kind == RecordFormat::Kind::kNul ? absl::string_view("\0", 1)
                                                  : "\n";
}

absl::string_view RecordReader::NormalizeLines(std::span<char> block) {
  size_t size = block.size();
  if (after_cr_ || std::memchr(block.data(), '\r', size) != nullptr) {
    size = 0;
    for (const char c : block) {
      const bool ends_crlf = std::exchange(after_cr_, c == '\r') && c == '\n';
      if (!ends_crlf) block[size++] = c == '\r' ? '\n' : c;
    }
  }
  const absl::string_view lines(block.data(), size);
  ended_ += CountLines(lines);
  if (size > 0) is_open_ = lines.back() != '\n';
  return lines;
}

absl::string_view RecordReader::CountRecords(absl::string_view block) {
  absl::string_view rest = block;
  for (size_t taken = scanner_.FindEnd(rest); taken != RecordScanner::kNoEnd;
       taken = scanner_.FindEnd(rest)) {
    rest.remove_prefix(taken);
    ++ended_;
  }
  is_open_ = !rest.empty();
  after_cr_ = format_.kind == RecordFormat::Kind::kCsv && block.back() == '\r';
  return block;
}

absl::string_view RecordReader::ReplaceDelimiters(absl::string_view block) {
  const size_t delimiter_size = format_.delimiter.size();
  text_.erase(0, text_.size() - held_);
  size_t record_start = 0;
  for (size_t taken = scanner_.FindEnd(block); taken != RecordScanner::kNoEnd;
       taken = scanner_.FindEnd(block)) {
    text_.append(block.data(), taken);
    text_.resize(text_.size() - delimiter_size);
    text_ += '\n';
    record_start = text_.size();
    block.remove_prefix(taken);
    ++ended_;
  }
  text_.append(block.data(), block.size());
  is_open_ = !block.empty();
  held_ = std::min(text_.size() - record_start, delimiter_size - 1);
  return {text_.data(), text_.size() - held_};
}

absl::StatusOr<absl::string_view> RecordReader::Finish() {
  if (scanner_.is_in_quotes()) {
    return absl::DataLossError(
        name_ +
        " ends inside a quoted field: it is cut off, or does not double the "
        "quotes in a field as RFC 4180 does. For CSV that escapes them with a "
        "backslash, use --stdin raw");
  }
  if (!is_open_ || format_.kind == RecordFormat::Kind::kCsv ||
      format_.kind == RecordFormat::Kind::kNul) {
    return "";
  }
  is_open_ = false;
  ++ended_;
  text_.erase(0, text_.size() - held_);
  return text_ += '\n';
}

}  // namespace jobtracker
