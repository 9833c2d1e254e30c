#include "catalog/text/scalars.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "base/status.h"
#include "base/text.h"
#include "catalog/text/times.h"

namespace jobtracker {
namespace {

using enum HiveType::Kind;
using MaybeText = std::optional<std::string>;

// The parts of a number such as "-12.50".
struct Numeral {
  bool negative = false;
  absl::string_view whole;
  absl::string_view fraction;
};

bool IsDigits(absl::string_view text) {
  return std::ranges::all_of(text, absl::ascii_isdigit);
}

std::optional<Numeral> SplitNumeral(absl::string_view text) {
  const bool negative = absl::ConsumePrefix(&text, "-");
  if (!negative) absl::ConsumePrefix(&text, "+");
  const size_t point = std::min(text.find('.'), text.size());
  const Numeral numeral = {negative, text.substr(0, point),
                           absl::ClippedSubstr(text, point + 1)};
  if (!IsDigits(numeral.whole) || !IsDigits(numeral.fraction) ||
      numeral.whole.size() + numeral.fraction.size() == 0) {
    return std::nullopt;
  }
  return numeral;
}

MaybeText NormalizeInteger(const HiveType& type, absl::string_view text) {
  const std::optional<Numeral> numeral = SplitNumeral(text);
  uint64_t size = 0;
  if (!numeral ||
      (!numeral->whole.empty() && !absl::SimpleAtoi(numeral->whole, &size))) {
    return std::nullopt;
  }
  const int bits =
      8 << (static_cast<int>(type.kind) - static_cast<int>(kTinyInt));
  if (size > (uint64_t{1} << (bits - 1)) - (numeral->negative ? 0 : 1)) {
    return std::nullopt;
  }
  return absl::StrCat(numeral->negative && size > 0 ? "-" : "", size);
}

// As Java prints it: 1.0, 0.001, 1.0E-4, 1.0E7.
template <typename Real>
void AppendJavaText(Real value, std::string& text) {
  if (!std::isfinite(value)) {
    text += std::isnan(value) ? "NaN" : value > 0 ? "Infinity" : "-Infinity";
    return;
  }
  const bool is_plain =
      value == 0 ||
      (std::abs(value) >= static_cast<Real>(1e-3) && std::abs(value) < 1e7);
  std::array<char, 40> buffer;
  char* const end = std::to_chars(buffer.begin(), buffer.end(), value,
                                  is_plain ? std::chars_format::fixed
                                           : std::chars_format::scientific)
                        .ptr;
  char* const e = is_plain ? end : std::find(buffer.begin(), end, 'e');
  text.append(buffer.data(), e - buffer.data());
  if (std::find(buffer.begin(), e, '.') == e) text += ".0";
  if (int exponent = 0;
      !is_plain &&
      absl::SimpleAtoi({e + 1, static_cast<size_t>(end - e - 1)}, &exponent)) {
    absl::StrAppend(&text, "E", exponent);
  }
}

template <typename Real>
std::string JavaText(Real value) {
  std::string text;
  AppendJavaText(value, text);
  return text;
}

bool IsSpecialReal(absl::string_view text) {
  return text == "NaN" || text == "Infinity" || text == "-Infinity";
}

MaybeText NormalizeReal(const HiveType& type, absl::string_view text) {
  text = absl::StripAsciiWhitespace(text);
  if (const absl::string_view bare = absl::StripPrefix(text, "+");
      IsSpecialReal(bare)) {
    return std::string(bare);
  }
  if (!text.empty() && absl::StrContains("dDfF", text.back())) {
    text.remove_suffix(1);
  }
  if (text.find_first_not_of("0123456789.eE+-") != absl::string_view::npos) {
    return std::nullopt;
  }
  if (float value = 0; type.kind == kFloat && absl::SimpleAtof(text, &value)) {
    return JavaText(value);
  }
  if (double value = 0;
      type.kind == kDouble && absl::SimpleAtod(text, &value)) {
    return JavaText(value);
  }
  return std::nullopt;
}

// Rounds half away from zero, to exactly `scale` places.
MaybeText NormalizeDecimal(const HiveType& type, absl::string_view text) {
  const size_t e = text.find_first_of("eE");
  int exponent = 0;
  const std::optional<Numeral> numeral = SplitNumeral(text.substr(0, e));
  if (!numeral || (e != absl::string_view::npos &&
                   !absl::SimpleAtoi(text.substr(e + 1), &exponent))) {
    return std::nullopt;
  }

  // The value, in units of its last place, is the first `kept` of `digits`.
  std::string digits = absl::StrCat(numeral->whole, numeral->fraction);
  digits.erase(0, digits.find_first_not_of('0'));
  const int64_t kept = digits.empty() ? 0
                                      : std::ssize(digits) -
                                            std::ssize(numeral->fraction) +
                                            exponent + type.scale;
  if (kept > type.size) return std::nullopt;
  const bool rounds_up =
      kept >= 0 && kept < std::ssize(digits) && digits[kept] >= '5';
  digits.resize(std::max<int64_t>(kept, 0), '0');
  if (rounds_up) {
    auto digit = digits.rbegin();
    for (; digit != digits.rend() && *digit == '9'; ++digit) *digit = '0';
    digit == digits.rend() ? void(digits.insert(0, "1")) : void(++*digit);
  }
  if (std::ssize(digits) > type.size) return std::nullopt;

  const bool negative = numeral->negative && !digits.empty();
  digits.insert(0, std::max<int64_t>(0, type.scale + 1 - std::ssize(digits)),
                '0');
  if (type.scale > 0) digits.insert(digits.size() - type.scale, ".");
  return negative ? "-" + digits : digits;
}

std::string WithoutTrailingZeros(std::string text) {
  if (!absl::StrContains(text, '.')) return text;
  text.erase(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.pop_back();
  return text;
}

std::string NormalizeCharacters(const HiveType& type, absl::string_view text) {
  int count = 0;
  const auto* end = std::ranges::find_if(text, [&](char byte) {
    return (byte & 0xC0) != 0x80 && ++count > type.size;
  });
  std::string kept(text.begin(), end);
  if (type.kind == kChar && count < type.size) {
    kept.append(type.size - count, ' ');
  }
  return kept;
}

// Hive decodes as base64 any text that has only base64's characters, and drops
// leftover bits, unless that leaves nothing.
std::string NormalizeBinary(absl::string_view text) {
  constexpr absl::string_view kAlphabet =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string bytes;
  uint32_t pending = 0;
  int bits = 0;
  bool has_ended = false;
  for (const char c : text) {
    has_ended |= c == '=';
    const size_t value = kAlphabet.find(c == '-' ? '+' : c == '_' ? '/' : c);
    if (value == absl::string_view::npos && c != '=' &&
        !absl::ascii_isspace(c)) {
      return absl::Base64Escape(text);
    }
    if (value == absl::string_view::npos || has_ended) continue;
    pending = pending << 6 | value;
    if ((bits += 6) >= 8) {
      bytes.push_back(static_cast<char>(pending >> (bits -= 8)));
    }
  }
  return absl::Base64Escape(bytes.empty() ? text : absl::string_view(bytes));
}

absl::StatusOr<std::string> NumberText(const HiveType& type,
                                       const Json& value) {
  // A double holds this many decimal digits, and whole numbers up to this.
  constexpr int kExactDigits = 15;
  constexpr double kExactIntegers = 1LL << 53;
  // Decimal places beyond this many are ignored.
  constexpr int kFinerPlaces = 100;
  const bool is_real = type.kind == kFloat || type.kind == kDouble;
  if (value.is_string() && is_real && IsSpecialReal(value.get<std::string>())) {
    return value.get<std::string>();
  }
  if (!value.is_number() && !(value.is_string() && type.kind == kDecimal)) {
    return DoesNotFit(type, value);
  }

  std::string text =
      value.is_string() ? value.get<std::string>() : value.dump();
  if (value.is_number_float() && type.kind == kDecimal &&
      type.size > kExactDigits) {
    const double number = value.get<double>();
    if (std::strtod(absl::StrFormat("%.*g", kExactDigits, number).c_str(),
                    nullptr) != number) {
      return DoesNotFit(type, value, "; give so many digits as a string");
    }
  } else if (value.is_number_float() && type.kind <= kBigInt) {
    const double number = value.get<double>();
    if (number != std::trunc(number) || std::abs(number) > kExactIntegers) {
      return DoesNotFit(type, value);
    }
    text = absl::StrCat(static_cast<int64_t>(number));
  }
  const MaybeText normal = NormalizeScalar(type, text);
  if (!normal || IsSpecialReal(*normal) ||
      absl::StripAsciiWhitespace(text) != text) {
    return DoesNotFit(type, value);
  }
  if (const HiveType finer = {kDecimal, type.size + kFinerPlaces,
                              type.scale + kFinerPlaces};
      type.kind == kDecimal &&
      WithoutTrailingZeros(*normal) !=
          WithoutTrailingZeros(NormalizeDecimal(finer, text).value_or(""))) {
    return DoesNotFit(type, value, "; round it first");
  }
  return *normal;
}

// How many bytes from the start a JSON string can have as they are.
size_t CountPlainBytes(absl::string_view text) {
  // For one byte, or for each of a block. Bytes outside ASCII are negative.
  const auto is_special = [](auto c) {
    return (c < ' ') | (c == '"') | (c == '\\');
  };
  using Block = int8_t __attribute__((vector_size(16)));
  size_t count = 0;
  for (Block block; count + sizeof(block) <= text.size();
       count += sizeof(block)) {
    std::memcpy(&block, &text[count], sizeof(block));
    const auto halves =
        std::bit_cast<std::array<uint64_t, 2>>(is_special(block));
    if ((halves[0] | halves[1]) != 0) break;
  }
  while (count < text.size() && !is_special(static_cast<int8_t>(text[count])))
    ++count;
  return count;
}

}  // namespace

std::optional<std::string> NormalizeScalar(const HiveType& type,
                                           absl::string_view text) {
  switch (type.kind) {
    case kBoolean:
      if (!absl::EqualsIgnoreCase(text, "true") &&
          !absl::EqualsIgnoreCase(text, "false")) {
        return std::nullopt;
      }
      return absl::AsciiStrToLower(text);
    case kTinyInt:
    case kSmallInt:
    case kInt:
    case kBigInt:
      return NormalizeInteger(type, text);
    case kFloat:
    case kDouble:
      return NormalizeReal(type, text);
    case kDecimal:
      // Hive 4 allows the spaces.
      return NormalizeDecimal(type, absl::StripAsciiWhitespace(text));
    case kVarchar:
    case kChar:
      return NormalizeCharacters(type, ToValidUtf8(text));
    case kBinary:
      return NormalizeBinary(text);
    case kDate:
      return NormalizeDate(text);
    case kTimestamp:
      return NormalizeTimestamp(text);
    default:
      return std::string(text);
  }
}

void AppendScalarJson(const HiveType& type, absl::string_view text,
                      std::string& json) {
  if (type.kind == kString) {
    AppendJsonString(text, json);
  } else if (const MaybeText normal = NormalizeScalar(type, text); !normal) {
    json += "null";
  } else if (type.kind <= kDouble && !IsSpecialReal(*normal)) {
    json += *normal;
  } else {
    AppendJsonString(
        type.kind == kDecimal ? WithoutTrailingZeros(*normal) : *normal, json);
  }
}

absl::StatusOr<std::string> ScalarText(const HiveType& type,
                                       const Json& value) {
  if (type.kind == kBoolean && value.is_boolean()) return value.dump();
  if (type.kind != kBoolean && type.kind <= kDecimal) {
    return NumberText(type, value);
  }
  if (type.kind == kBoolean || !value.is_string()) {
    return DoesNotFit(type, value);
  }

  std::string text = value.get<std::string>();
  if (type.kind == kTimestamp) std::ranges::replace(text, 'T', ' ');
  const std::string normal = NormalizeScalar(type, text).value_or("");
  // Only padding may differ: anything else was cut off, or rolled over.
  bool fits = normal == text;
  if (type.kind == kChar) {
    fits = absl::StripTrailingAsciiWhitespace(normal) ==
           absl::StripTrailingAsciiWhitespace(text);
  }
  if (type.kind == kBinary) {
    fits = normal.starts_with(text) &&
           normal.find_first_not_of('=', text.size()) == std::string::npos;
  }
  if (type.kind >= kDate) {
    const bool has_places = type.kind == kTimestamp && !text.ends_with('.');
    fits = !normal.empty() &&
           normal == (has_places ? WithoutTrailingZeros(text) : text);
  }
  if (fits) return normal;
  if (type.kind == kBinary) {
    return DoesNotFit(type, value, "; give it in base64");
  }
  if (type.kind == kDate) return DoesNotFit(type, value, "; write 2014-03-09");
  return DoesNotFit(type, value,
                    type.kind == kTimestamp
                        ? "; write 2014-03-09 10:30:00, with no zone"
                        : "");
}

template <typename Real>
void AppendRealJson(Real value, std::string& json) {
  if (!std::isfinite(value)) json += '"';
  AppendJavaText(value, json);
  if (!std::isfinite(value)) json += '"';
}
template void AppendRealJson(float, std::string&);
template void AppendRealJson(double, std::string&);

// The library would take most of the time that reading a table does, so it gets
// only text with rare control characters, or that is not UTF-8.
void AppendJsonString(absl::string_view text, std::string& json) {
  constexpr absl::string_view kEscaped = "\"\\\n\r\t";
  constexpr absl::string_view kLetters = "\"\\nrt";
  const size_t old_size = json.size();
  json += '"';
  size_t copied = 0;
  for (size_t i = 0; i < text.size();) {
    i += CountPlainBytes(text.substr(i));
    if (i == text.size()) break;
    if (const size_t length = CharacterLength(text.substr(i)); length > 1) {
      i += length;
    } else if (const size_t which = kEscaped.find(text[i]);
               which != kEscaped.npos) {
      json.append(&text[copied], i - copied).append({'\\', kLetters[which]});
      copied = ++i;
    } else {
      json.replace(old_size, json.npos, ToText(Json(std::string(text))));
      return;
    }
  }
  json.append(text.data() + copied, text.size() - copied) += '"';
}

absl::Status DoesNotFit(const HiveType& type, const Json& value,
                        absl::string_view advice) {
  constexpr size_t kMaxQuoted = 100;
  return Invalid(ToValidUtf8(ToText(value).substr(0, kMaxQuoted)),
                 " does not fit the type ", ToString(type), advice);
}

}  // namespace jobtracker
