#include "splitmeta/key_fields.h"

#include <algorithm>
#include <tuple>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/status.h"

namespace jobtracker {
namespace {

constexpr size_t kMaxKeyParts = 100;

absl::string_view ConsumeDigits(absl::string_view& text) {
  const absl::string_view digits = text.substr(
      0, std::ranges::find_if_not(text, absl::ascii_isdigit) - text.begin());
  text.remove_prefix(digits.size());
  return digits;
}

void ConsumeOrder(absl::string_view& text, KeyFields::Part& part) {
  for (; !text.empty() && (text[0] == 'n' || text[0] == 'r');
       text.remove_prefix(1)) {
    (text[0] == 'n' ? part.is_numeric : part.is_reversed) = true;
  }
}

bool ConsumePosition(absl::string_view& text, int& field, int& byte) {
  return absl::SimpleAtoi(ConsumeDigits(text), &field) && field > 0 &&
         (!absl::ConsumePrefix(&text, ".") ||
          absl::SimpleAtoi(ConsumeDigits(text), &byte));
}

std::optional<KeyFields::Part> ParsePart(absl::string_view text) {
  KeyFields::Part part;
  if (!ConsumePosition(text, part.first_field, part.first_byte)) return {};
  ConsumeOrder(text, part);
  if (absl::ConsumePrefix(&text, ",")) {
    if (!ConsumePosition(text, part.last_field, part.last_byte) ||
        part.last_field < part.first_field) {
      return {};
    }
    ConsumeOrder(text, part);
  }
  if (!text.empty() || part.first_byte == 0) return {};
  return part;
}

// The decimal number that a text starts with, of any length, or else zero.
class Decimal {
 public:
  explicit Decimal(absl::string_view text) {
    text = absl::StripLeadingAsciiWhitespace(text);
    const bool has_minus = absl::ConsumePrefix(&text, "-");
    whole_ = ConsumeDigits(text);
    if (absl::ConsumePrefix(&text, ".")) fraction_ = ConsumeDigits(text);
    while (absl::ConsumePrefix(&whole_, "0")) continue;
    while (absl::ConsumeSuffix(&fraction_, "0")) continue;
    is_negative_ = has_minus && !(whole_.empty() && fraction_.empty());
  }

  int Compare(const Decimal& other) const {
    const int sign = is_negative_ ? -1 : 1;
    if (is_negative_ != other.is_negative_) return sign;
    if (Magnitude() == other.Magnitude()) return 0;
    return Magnitude() < other.Magnitude() ? -sign : sign;
  }

 private:
  std::tuple<size_t, absl::string_view, absl::string_view> Magnitude() const {
    return {whole_.size(), whole_, fraction_};
  }

  absl::string_view whole_;
  absl::string_view fraction_;
  bool is_negative_;
};

}  // namespace

absl::StatusOr<KeyFields> KeyFields::Parse(absl::string_view options,
                                           absl::string_view separator) {
  KeyFields fields;
  if (!separator.empty()) fields.separator_ = std::string(separator);
  const std::vector<absl::string_view> words =
      absl::StrSplit(options, absl::ByAnyChar(" \t\r\n"), absl::SkipEmpty());
  Part whole_key;
  for (size_t i = 0; i < words.size(); ++i) {
    absl::string_view rest = words[i];
    if (absl::ConsumePrefix(&rest, "-k")) {
      if (rest.empty() && i + 1 < words.size()) rest = words[++i];
      if (const std::optional<Part> part = ParsePart(rest)) {
        fields.parts_.push_back(*part);
        continue;
      }
    } else if (absl::ConsumePrefix(&rest, "-") && !rest.empty()) {
      ConsumeOrder(rest, whole_key);
      if (rest.empty()) continue;
    }
    return Invalid("has '", words[i],
                   "', which is not -n, -r or -kFIELD[.BYTE][n][r][,FIELD"
                   "[.BYTE][n][r]]");
  }
  if (fields.parts_.size() > kMaxKeyParts) {
    return Invalid("is over the limit of ", kMaxKeyParts, " -k options");
  }
  if (fields.parts_.empty() && !words.empty()) fields.parts_ = {whole_key};
  for (Part& part : fields.parts_) {
    if (part.is_numeric || part.is_reversed) continue;
    part.is_numeric = whole_key.is_numeric;
    part.is_reversed = whole_key.is_reversed;
  }
  return fields;
}

int KeyFields::Compare(absl::string_view a, absl::string_view b) const {
  if (parts_.empty()) return a.compare(b);
  for (const Part& part : parts_) {
    std::optional<absl::string_view> ours = Select(part, a);
    std::optional<absl::string_view> theirs = Select(part, b);
    if (part.is_reversed) std::swap(ours, theirs);
    int order = (ours ? 1 : 0) - (theirs ? 1 : 0);
    if (ours && theirs) {
      order = part.is_numeric ? Decimal(*ours).Compare(Decimal(*theirs))
                              : ours->compare(*theirs);
    }
    if (order != 0) return order;
  }
  return 0;
}

int32_t KeyFields::PartitionOf(absl::string_view key,
                               int32_t partitions) const {
  uint32_t hash = 0;
  for (const Part& part : parts_) {
    for (const char byte : Select(part, key).value_or("")) {
      hash = 31 * hash + static_cast<uint32_t>(static_cast<int8_t>(byte));
    }
  }
  return static_cast<int32_t>(hash & INT32_MAX) % partitions;
}

std::optional<absl::string_view> KeyFields::Select(
    const Part& part, absl::string_view key) const {
  const size_t field = StartOfField(part.first_field, key);
  if (field == key.npos || field + part.first_byte > key.size()) return {};
  const size_t start = field + part.first_byte - 1;
  size_t end =
      part.last_field == 0 ? key.npos : StartOfField(part.last_field, key);
  if (end != key.npos) {
    end =
        part.last_byte == 0 ? key.find(separator_, end) : end + part.last_byte;
  }
  return key.substr(start, std::max(end, start) - start);
}

size_t KeyFields::StartOfField(int field, absl::string_view key) const {
  size_t start = 0;
  for (; field > 1; --field) {
    start = key.find(separator_, start);
    if (start == key.npos) break;
    start += separator_.size();
  }
  return start;
}

}  // namespace jobtracker
