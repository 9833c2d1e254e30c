#include "catalog/text/row_encoder.h"

#include <utility>

#include "absl/strings/match.h"
#include "base/status.h"
#include "catalog/record_members.h"
#include "catalog/text/scalars.h"

namespace jobtracker {
namespace {

class TextEncoder final : public FileEncoder {
 public:
  explicit TextEncoder(TextFormat format) : format_(std::move(format)) {}

  absl::StatusOr<std::string> Encode(std::span<const Json* const> values,
                                     bool is_first_of_file) override {
    ASSIGN_OR_RETURN(std::string row, rows_.Encode(values));
    if (is_first_of_file && absl::StartsWith(row, kByteOrderMark)) {
      return Invalid("column ", format_.columns[0].name,
                     ": a file cannot start with U+FEFF");
    }
    return std::move(row) + '\n';
  }

  absl::StatusOr<std::unique_ptr<OutputStream>> Wrap(
      std::unique_ptr<OutputStream> file) override {
    return file;
  }

 private:
  const TextFormat format_;
  RowEncoder rows_{format_};
};

}  // namespace

RowEncoder::RowEncoder(const TextFormat& format)
    : format_(format), decoder_(format) {
  // This cannot fail: TextFormat::Parse has checked the character set.
  if (!format.charset.empty()) {
    from_utf8_ = *Transcoder::Open("UTF-8", format.charset);
  }
}

absl::StatusOr<std::string> RowEncoder::Encode(
    std::span<const Json* const> values) {
  const std::vector<Field>& columns = format_.columns;
  line_.clear();
  std::vector<std::string> expected;
  for (size_t i = 0; i < columns.size(); ++i) {
    const size_t start = line_.size();
    if (i > 0) line_ += format_.delimiters[0];
    absl::Status status = Append(columns[i].type, values[i], 1);
    if (status.ok() &&
        line_.find_first_of("\r\n", start) != std::string::npos) {
      status = Invalid(
          "this table cannot hold a line break; that needs escape.delim and "
          "serialization.escape.crlf=true");
    }
    expected.push_back(std::exchange(expected_, {}));
    if (!status.ok()) return Annotate("column " + columns[i].name, status);
  }

  std::string line = from_utf8_ ? from_utf8_->Convert(line_, "?") : line_;
  decoder_.SetLine(line);
  std::string found;
  for (size_t i = 0; i < columns.size(); ++i) {
    found.clear();
    decoder_.AppendColumn(i, columns[i].type, found);
    if (found == expected[i]) continue;
    constexpr size_t kMaxQuoted = 200;
    return Invalid(
        "column ", columns[i].name,
        ": this table's delimiters, null marker or encoding cannot hold ",
        expected[i].substr(0, kMaxQuoted), ", which would be read back as ",
        found.substr(0, kMaxQuoted));
  }
  return line;
}

absl::Status RowEncoder::Append(const HiveType& type, const Json* value,
                                size_t level) {
  using enum HiveType::Kind;
  if (value == nullptr || value->is_null()) {
    line_ += format_.null_marker;
    expected_ += "null";
    return absl::OkStatus();
  }
  if (type.kind == kStruct) return AppendStruct(type, *value, level);
  if (type.kind == kMap) return AppendMap(type, *value, level);
  if (type.kind == kArray) {
    if (!value->is_array()) return DoesNotFit(type, *value);
    expected_ += '[';
    for (size_t i = 0; i < value->size(); ++i) {
      Separate(i, level);
      RETURN_IF_ERROR(Append(type.fields[0].type, &(*value)[i], level + 1));
    }
    expected_ += ']';
    return absl::OkStatus();
  }
  ASSIGN_OR_RETURN(const std::string text, ScalarText(type, *value));
  AppendScalarJson(type, text, expected_);
  if (format_.escape && IsStringType(type)) {
    AppendEscaped(text);
  } else {
    line_ += text;
  }
  return absl::OkStatus();
}

absl::Status RowEncoder::AppendStruct(const HiveType& type, const Json& value,
                                      size_t level) {
  if (!value.is_object()) return DoesNotFit(type, value);
  ASSIGN_OR_RETURN(const std::vector<const Json*> members,
                   MatchMembers(type.fields, value));
  expected_ += '{';
  for (size_t i = 0; i < members.size(); ++i) {
    Separate(i, level);
    AppendJsonString(type.fields[i].name, expected_);
    expected_ += ':';
    RETURN_IF_ERROR(Append(type.fields[i].type, members[i], level + 1));
  }
  expected_ += '}';
  return absl::OkStatus();
}

absl::Status RowEncoder::AppendMap(const HiveType& type, const Json& value,
                                   size_t level) {
  ASSIGN_OR_RETURN(const std::vector<Json> entries, EntriesOf(type, value));
  expected_ += '[';
  size_t index = 0;
  for (const Json& entry : entries) {
    Separate(index++, level);
    expected_ += '[';
    for (const size_t half : {0, 1}) {
      Separate(half, level + 1);
      RETURN_IF_ERROR(Append(type.fields[half].type, &entry[half], level + 2));
    }
    expected_ += ']';
  }
  expected_ += ']';
  return absl::OkStatus();
}

void RowEncoder::AppendEscaped(absl::string_view text) {
  for (const char c : text) {
    const bool is_break =
        format_.escapes_line_breaks && (c == '\n' || c == '\r');
    if (is_break || c == format_.escape ||
        absl::StrContains(format_.delimiters, c)) {
      line_ += *format_.escape;
    }
    line_ += !is_break ? c : c == '\n' ? 'n' : 'r';
  }
}

void RowEncoder::Separate(size_t index, size_t level) {
  if (index == 0) return;
  line_ += format_.delimiters[level];
  expected_ += ',';
}

std::unique_ptr<FileEncoder> MakeTextEncoder(TextFormat format) {
  return std::make_unique<TextEncoder>(std::move(format));
}

}  // namespace jobtracker
