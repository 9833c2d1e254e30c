#include "catalog/text/text_format.h"

#include <algorithm>
#include <bit>
#include <cstdint>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "base/status.h"
#include "base/text.h"
#include "catalog/text/charset.h"
#include "splitmeta/hadoop_keys.h"

namespace jobtracker {
namespace {

constexpr absl::string_view kDefaultDelimiters =
    "\x01\x02\x03\x04\x05\x06\x07\x08\x0b\x0e\x0f\x10\x11\x12\x13\x14\x15\x16"
    "\x17\x18\x19\x1a\x1c\x1d";
constexpr size_t kOrdinaryLevels = 8;

// Those of OpenCSVSerde and RegexSerDe.
constexpr std::array kOtherSerDesProperties = {
    "separatorChar", "quoteChar", "escapeChar", "quote.delim", "input.regex"};

std::optional<char> ByteByNumber(const std::string& text) {
  int number = 0;
  if (absl::ascii_isspace(text.front()) || !absl::SimpleAtoi(text, &number) ||
      number < INT8_MIN || number > INT8_MAX) {
    return std::nullopt;
  }
  return static_cast<char>(number);
}

class TextProperties {
 public:
  explicit TextProperties(const v1::TextLayout& layout) : layout_(layout) {}

  const std::string* Find(const std::string& key) const {
    const auto found = layout_.properties().find(key);
    return found == layout_.properties().end() ? nullptr : &found->second;
  }

  bool IsTrue(const std::string& key) const {
    return Find(key) != nullptr && absl::EqualsIgnoreCase(*Find(key), "true");
  }

  // As in Hive, a number gives the byte's value, and other text gives the low
  // byte of its first character.
  std::optional<char> Byte(const std::string& key) const {
    const std::string* text = Find(key);
    if (text == nullptr || text->empty()) return std::nullopt;
    if (const std::optional<char> byte = ByteByNumber(*text)) return byte;
    const size_t size = std::countl_one(static_cast<uint8_t>(text->front()));
    if (size < 2 || size > text->size()) return text->front();
    return static_cast<char>((static_cast<uint8_t>((*text)[size - 2]) << 6) |
                             ((*text)[size - 1] & 0x3F));
  }

  absl::StatusOr<int> Lines(const std::string& key) const {
    int count = 0;
    if (Find(key) == nullptr ||
        (absl::SimpleAtoi(*Find(key), &count) && count >= 0)) {
      return count;
    }
    return Invalid(key, " is '", *Find(key), "', which is no number of lines");
  }

 private:
  const v1::TextLayout& layout_;
};

size_t LevelsOf(const HiveType& type) {
  size_t below = 0;
  for (const Field& field : type.fields)
    below = std::max(below, LevelsOf(field.type));
  return type.is_scalar() ? 0
                          : below + (type.kind == HiveType::Kind::kMap ? 2 : 1);
}

// With field.delim, Hive does not look at serialization.format.
const char* FieldDelimiterKey(const TextProperties& properties) {
  return properties.Find("field.delim") != nullptr ? "field.delim"
                                                   : "serialization.format";
}

std::vector<const char*> DelimiterKeys(const TextProperties& properties) {
  return {FieldDelimiterKey(properties), kCollectionDelimiterKeys[0],
          kCollectionDelimiterKeys[1], "mapkey.delim", "escape.delim"};
}

absl::StatusOr<std::string> ReadDelimiters(const TextProperties& properties) {
  const bool is_extended =
      properties.IsTrue("hive.serialization.extend.nesting.levels") ||
      properties.IsTrue("hive.serialization.extend.additional.nesting.levels");
  std::string delimiters(kDefaultDelimiters.substr(
      0, is_extended ? kDefaultDelimiters.size() : kOrdinaryLevels));
  delimiters[0] =
      properties.Byte(FieldDelimiterKey(properties)).value_or(delimiters[0]);
  const std::optional<char> spelt =
      properties.Byte(kCollectionDelimiterKeys[0]);
  const std::optional<char> misspelt =
      properties.Byte(kCollectionDelimiterKeys[1]);
  if (spelt && misspelt && spelt != misspelt) {
    return Invalid(absl::StrJoin(kCollectionDelimiterKeys, " and "),
                   " disagree");
  }
  delimiters[1] = spelt.value_or(misspelt.value_or(delimiters[1]));
  delimiters[2] = properties.Byte("mapkey.delim").value_or(delimiters[2]);
  return delimiters;
}

absl::StatusOr<std::string> ReadCharset(const TextProperties& properties) {
  const std::string* name = properties.Find("serialization.encoding");
  if (name == nullptr ||
      absl::EqualsIgnoreCase(absl::StrReplaceAll(*name, {{"-", ""}}), "utf8")) {
    return "";
  }
  absl::StatusOr<Transcoder> probe = Transcoder::Open("UTF-8", *name);
  // Files are cut into lines before they are converted.
  if (probe.ok() && !name->empty() && probe->Convert("\n", "") == "\n") {
    return *name;
  }
  return Invalid("the serialization.encoding '", *name, "' is not supported");
}

}  // namespace

absl::StatusOr<TextFormat> TextFormat::Parse(const v1::TextLayout& layout) {
  const TextProperties properties(layout);
  TextFormat format;
  ASSIGN_OR_RETURN(format.columns, ParseTypes(layout.columns()));
  ASSIGN_OR_RETURN(format.delimiters, ReadDelimiters(properties));
  for (const char* key : DelimiterKeys(properties)) {
    const std::string* text = properties.Find(key);
    if (text != nullptr && text->size() > 1 &&
        !absl::ascii_isascii(text->front())) {
      format.wide_delimiters.push_back(*text);
    }
  }
  ASSIGN_OR_RETURN(format.charset, ReadCharset(properties));
  ASSIGN_OR_RETURN(format.header_lines,
                   properties.Lines("skip.header.line.count"));
  ASSIGN_OR_RETURN(format.footer_lines,
                   properties.Lines("skip.footer.line.count"));
  if (const std::string* marker =
          properties.Find("serialization.null.format")) {
    format.null_marker = *marker;
  }
  if (properties.Find("escape.delim") != nullptr) {
    format.escape = properties.Byte("escape.delim").value_or('\\');
  }
  format.escapes_line_breaks = properties.IsTrue("serialization.escape.crlf");
  format.last_column_takes_rest =
      properties.IsTrue("serialization.last.column.takes.rest");

  if (format.columns.empty()) return Invalid("it has no columns");
  if (const std::string* end = properties.Find("line.delim");
      end != nullptr && *end != "\n" && *end != "10") {
    return Invalid("a line.delim other than a line feed is not supported");
  }
  if (const std::string* end =
          properties.Find(std::string(keys::kRecordDelimiter))) {
    format.only_line_feeds_end_rows = true;
    if (*end != "\n") {
      return Invalid("a ", keys::kRecordDelimiter,
                     " other than a line feed is not supported");
    }
  }
  for (const Field& column : format.columns) {
    if (LevelsOf(column.type) >= format.delimiters.size()) {
      return Invalid("column ", column.name,
                     " is nested too deeply for the delimiters; see "
                     "hive.serialization.extend.nesting.levels");
    }
    if (properties.Find("timestamp.formats") != nullptr &&
        absl::StrContains(ToString(column.type), "timestamp")) {
      return Invalid("timestamp.formats is not supported");
    }
  }
  if (const std::string* key =
          properties.Find("hive.serialization.decode.binary.as.base64");
      key != nullptr && !absl::EqualsIgnoreCase(*key, "true")) {
    return Invalid("binary that is not in base64 is not supported");
  }
  return format;
}

bool IsTextProperty(absl::string_view key) {
  constexpr auto kKnown = std::to_array<absl::string_view>(
      {"colelction.delim", "collection.delim", "escape.delim", "field.delim",
       "hive.serialization.decode.binary.as.base64",
       "hive.serialization.extend.additional.nesting.levels",
       "hive.serialization.extend.nesting.levels", "line.delim", "mapkey.delim",
       "serialization.encoding", "serialization.escape.crlf",
       "serialization.format", "serialization.last.column.takes.rest",
       "serialization.null.format", "skip.footer.line.count",
       "skip.header.line.count", keys::kRecordDelimiter, "timestamp.formats"});
  return std::ranges::count(kKnown, key) > 0 ||
         std::ranges::count(kOtherSerDesProperties, key) > 0;
}

std::vector<std::string> FindMisleadingProperties(
    const v1::TextLayout& layout) {
  const TextProperties properties(layout);
  std::vector<std::string> found;
  for (const char* key : DelimiterKeys(properties)) {
    const std::string* text = properties.Find(key);
    if (text == nullptr || text->size() < 2 || ByteByNumber(*text)) continue;
    const char byte = properties.Byte(key).value_or(0);
    found.push_back(
        absl::StrCat(key, " is '", PrintableLine(*text),
                     "', but a delimiter is one byte, so Hive takes it for '",
                     absl::CHexEscape({&byte, 1}), "' (",
                     static_cast<int8_t>(byte) + 0, ")"));
  }
  for (const char* key :
       {"serialization.escape.crlf", "serialization.last.column.takes.rest"}) {
    const std::string* text = properties.Find(key);
    if (text != nullptr && !properties.IsTrue(key) &&
        !absl::EqualsIgnoreCase(*text, "false")) {
      found.push_back(absl::StrCat(key, " is '", PrintableLine(*text),
                                   "', which Hive takes for false"));
    }
  }
  for (const char* key : kOtherSerDesProperties) {
    if (properties.Find(key) == nullptr) continue;
    found.push_back(absl::StrCat(
        key, " has no effect on Hive's text, which has no quotes or patterns"));
  }
  return found;
}

}  // namespace jobtracker
