#include "catalog/text/row_decoder.h"

#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "catalog/text/conversion.h"
#include "catalog/text/scalars.h"

namespace jobtracker {

RowDecoder::RowDecoder(const TextFormat& format) : format_(format) {
  // This cannot fail: TextFormat::Parse has checked the character set.
  if (!format.charset.empty()) {
    to_utf8_ = *Transcoder::Open(format.charset, "UTF-8");
  }
}

void RowDecoder::SetLine(absl::string_view line) {
  if (to_utf8_) line = converted_ = to_utf8_->Convert(line, "\uFFFD");
  line_ = line;
  Split(line, 0,
        format_.columns.size() + (format_.last_column_takes_rest ? 0 : 1),
        fields_);
}

void RowDecoder::AppendColumn(size_t column, const HiveType& type,
                              std::string& json) const {
  AppendValue(format_.columns[column].type, type,
              column < fields_.size() ? fields_[column] : format_.null_marker,
              1, json);
}

void RowDecoder::Split(absl::string_view text, size_t level, size_t most,
                       std::vector<absl::string_view>& pieces) const {
  pieces.clear();
  size_t start = 0;
  const char delimiter = format_.delimiters[level];
  for (size_t i = 0; i < text.size() && pieces.size() + 1 < most; ++i) {
    if (text[i] == delimiter) {
      pieces.push_back(text.substr(start, i - start));
      start = i + 1;
    } else if (text[i] == format_.escape) {
      ++i;
    }
  }
  pieces.push_back(text.substr(start));
}

void RowDecoder::AppendValue(const HiveType& stored, const HiveType& type,
                             absl::string_view text, size_t level,
                             std::string& json) const {
  using enum HiveType::Kind;
  // Only a job that an earlier release has planned can ask for this.
  if (stored.kind != type.kind && !(stored.is_scalar() && type.is_scalar())) {
    AppendValue(type, type, text, level, json);
    return;
  }
  // A table's type may be nested more deeply than the delimiters of an older
  // partition allow.
  if (text == format_.null_marker ||
      (!type.is_scalar() &&
       level + (type.kind == kMap ? 1 : 0) >= format_.delimiters.size())) {
    json += "null";
    return;
  }
  if (type.is_scalar()) {
    AppendScalar(stored, type, text, json);
    return;
  }
  std::vector<absl::string_view> pieces;
  if (!text.empty() || type.kind == kStruct) {
    Split(text, level, SIZE_MAX, pieces);
  }
  if (type.kind == kStruct) {
    // Members are matched by position, and one that was added later is null.
    pieces.resize(stored.fields.size(), format_.null_marker);
    pieces.resize(type.fields.size(), format_.null_marker);
  }
  json += type.kind == kStruct ? '{' : '[';
  if (type.kind == kMap) {
    AppendEntries(stored, type, std::exchange(pieces, {}), level + 1, json);
  }
  for (size_t i = 0; i < pieces.size(); ++i) {
    const size_t member = type.kind == kStruct ? i : 0;
    const Field& field = type.fields[member];
    const Field& old =
        member < stored.fields.size() ? stored.fields[member] : field;
    if (i > 0) json += ',';
    if (type.kind == kStruct) {
      AppendJsonString(field.name, json);
      json += ':';
    }
    AppendValue(old.type, field.type, pieces[i], level + 1, json);
  }
  json += type.kind == kStruct ? '}' : ']';
}

void RowDecoder::AppendScalar(const HiveType& stored, const HiveType& type,
                              absl::string_view text, std::string& json) const {
  std::string unescaped;
  if (format_.escape && IsStringType(stored)) {
    text = unescaped = Unescape(text);
  }
  if (stored.kind == type.kind && stored.size == type.size &&
      stored.scale == type.scale) {
    AppendScalarJson(type, text, json);
  } else if (const auto converted = ConvertScalar(stored, type, text)) {
    AppendScalarJson(type, *converted, json);
  } else {
    json += "null";
  }
}

void RowDecoder::AppendEntries(const HiveType& stored, const HiveType& type,
                               std::span<const absl::string_view> entries,
                               size_t level, std::string& json) const {
  if (!entries.empty() && entries.back().empty()) {
    entries = entries.first(entries.size() - 1);
  }
  absl::flat_hash_set<std::string> keys;
  std::vector<absl::string_view> halves;
  for (const absl::string_view entry : entries) {
    Split(entry, level, 2, halves);
    halves.resize(2, format_.null_marker);
    std::string key;
    AppendValue(stored.fields[0].type, type.fields[0].type, halves[0],
                level + 1, key);
    if (key == "null" || !keys.insert(key).second) continue;
    absl::StrAppend(&json, keys.size() > 1 ? ",[" : "[", key, ",");
    AppendValue(stored.fields[1].type, type.fields[1].type, halves[1],
                level + 1, json);
    json += ']';
  }
}

std::string RowDecoder::Unescape(absl::string_view text) const {
  std::string plain;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] != format_.escape || i + 1 == text.size()) {
      plain += text[i];
    } else {
      const char escaped = text[++i];
      plain += escaped == 'n' ? '\n' : escaped == 'r' ? '\r' : escaped;
    }
  }
  return plain;
}

RecordStream::RecordStream(TextFormat format, std::vector<RecordMember> members)
    : format_(std::move(format)) {
  for (RecordMember& member : members) {
    Output output = {std::move(member.field.type), outputs_.empty() ? "" : ","};
    AppendJsonString(member.field.name, output.label);
    output.label += ':';
    if (!member.json)
      output.in_file = FindField(format_.columns, member.field.name);
    if (!output.in_file) output.label += member.json.value_or("null");
    outputs_.push_back(std::move(output));
  }
}

absl::StatusOr<absl::string_view> RecordStream::Decode(absl::string_view text) {
  json_.clear();
  RETURN_IF_ERROR(joiner_.Add(text, [this](absl::string_view line) {
    if (++lines_ <= format_.header_lines) return absl::OkStatus();
    if (format_.footer_lines == 0) return Append(line);
    held_back_.emplace_back(line);
    if (std::ssize(held_back_) > format_.footer_lines) {
      RETURN_IF_ERROR(Append(held_back_.front()));
      held_back_.pop_front();
    }
    return absl::OkStatus();
  }));
  return json_;
}

absl::Status RecordStream::Append(absl::string_view line) {
  decoder_.SetLine(line);
  for (const std::string& delimiter : format_.wide_delimiters) {
    if (!absl::StrContains(decoder_.line(), delimiter)) continue;
    return Invalid("a row has the delimiter '", delimiter,
                   "', which is not one byte, so Hive's text cannot be cut at "
                   "it; use a delimiter of ASCII");
  }
  json_ += '{';
  for (const Output& output : outputs_) {
    json_ += output.label;
    if (output.in_file) {
      decoder_.AppendColumn(*output.in_file, output.type, json_);
    }
  }
  json_ += "}\n";
  ++records_;
  return absl::OkStatus();
}

}  // namespace jobtracker
