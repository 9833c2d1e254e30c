#include "catalog/text/conversion.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <limits>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "catalog/text/scalars.h"

namespace jobtracker {
namespace {

using enum HiveType::Kind;

// `value` is in the normal form of a number of the type `type`.
double AsDouble(const HiveType& type, const std::string& value) {
  return type.kind == kFloat ? std::strtof(value.c_str(), nullptr)
                             : std::strtod(value.c_str(), nullptr);
}

// As Java casts it: what is too large becomes the largest, and NaN is zero.
template <typename Integer>
Integer Saturate(double value) {
  using Limits = std::numeric_limits<Integer>;
  if (std::isnan(value)) return 0;
  if (value >= static_cast<double>(Limits::max())) return Limits::max();
  if (value <= static_cast<double>(Limits::min())) return Limits::min();
  return static_cast<Integer>(value);
}

// Keeps the low bits, as Java's cast does.
std::string Narrow(const HiveType& to, int64_t value) {
  switch (to.kind) {
    case kTinyInt:
      return absl::StrCat(int{static_cast<int8_t>(value)});
    case kSmallInt:
      return absl::StrCat(static_cast<int16_t>(value));
    case kInt:
      return absl::StrCat(static_cast<int32_t>(value));
    default:
      return absl::StrCat(value);
  }
}

std::optional<std::string> ConvertToInteger(const HiveType& from,
                                            const HiveType& to,
                                            const std::string& value) {
  // Alone of the numbers, a decimal that is out of range becomes null.
  if (from.kind == kDecimal) return value;
  // Hive makes the smaller types by way of an int.
  const bool is_long = to.kind == kBigInt;
  if (IsRealType(from)) {
    const double real = AsDouble(from, value);
    return Narrow(to,
                  is_long ? Saturate<int64_t>(real) : Saturate<int32_t>(real));
  }
  const bool is_bounded_string = from.kind == kVarchar || from.kind == kChar;
  if (is_bounded_string && absl::StrContains(value, '.')) return std::nullopt;
  const std::optional<std::string> whole =
      IsStringType(from) ? NormalizeScalar({is_long ? kBigInt : kInt}, value)
                         : value;
  int64_t number = 0;
  if (!whole || !absl::SimpleAtoi(*whole, &number)) return std::nullopt;
  return Narrow(to, number);
}

std::optional<std::string> ConvertToReal(const HiveType& from,
                                         const HiveType& to,
                                         const std::string& value) {
  const std::optional<std::string> number =
      IsStringType(from) ? NormalizeScalar({kDouble}, value) : value;
  if (!number) return std::nullopt;
  const double real = AsDouble(from, *number);
  if (!std::isfinite(real)) return number;
  if (to.kind == kDouble) return absl::StrFormat("%.17g", real);
  const auto narrowed = static_cast<float>(real);
  if (std::isinf(narrowed)) return real > 0 ? "Infinity" : "-Infinity";
  return absl::StrFormat("%.9g", narrowed);
}

// A decimal keeps its trailing zeros, as in Hive 4. Hive 2.3 drops them.
std::string ConvertToString(const HiveType& from, const std::string& value) {
  if (from.kind == kBoolean) return absl::AsciiStrToUpper(value);
  if (std::string bytes;
      from.kind == kBinary && absl::Base64Unescape(value, &bytes)) {
    return bytes;
  }
  return value;
}

std::optional<std::string> ConvertToTime(const HiveType& to,
                                         absl::string_view value) {
  // Digits past the ninth place are dropped.
  constexpr size_t kPointAndPlaces = 10;
  value = absl::StripAsciiWhitespace(value);
  value = value.substr(
      0, std::min(value.find('.'), value.size()) + kPointAndPlaces);
  std::optional<std::string> time = NormalizeScalar({kTimestamp}, value);
  if (time) return time;
  time = NormalizeScalar({kDate}, value);
  return time && to.kind == kTimestamp ? *time + " 00:00:00" : time;
}

}  // namespace

bool IsConvertible(const HiveType& from, const HiveType& to) {
  if (from.kind == to.kind) {
    for (size_t i = 0; i < std::min(from.fields.size(), to.fields.size());
         ++i) {
      if (!IsConvertible(from.fields[i].type, to.fields[i].type)) return false;
    }
    return true;
  }
  if (!from.is_scalar() || !to.is_scalar()) return false;
  if (IsStringType(to)) return true;
  if (IsStringType(from)) return to.kind != kBoolean;
  if (IsNumberType(to)) return IsNumberType(from) || from.kind == kBoolean;
  if (to.kind == kBoolean) return from.kind >= kTinyInt && from.kind <= kInt;
  return IsTimeType(from) && IsTimeType(to);
}

std::optional<std::string> ConvertScalar(const HiveType& from,
                                         const HiveType& to,
                                         absl::string_view text) {
  // Only a job that an earlier release has planned can ask for this.
  if (!IsConvertible(from, to)) return std::string(text);
  std::optional<std::string> normal = NormalizeScalar(from, text);
  if (!normal) return std::nullopt;
  std::string& value = *normal;
  if (to.kind == kBinary) return absl::Base64Escape(value);
  if (from.kind == kChar) value.erase(value.find_last_not_of(' ') + 1);
  if (IsStringType(to)) return ConvertToString(from, value);
  if (IsTimeType(to)) return ConvertToTime(to, value);
  if (to.kind == kBoolean) return value == "0" ? "false" : "true";
  if (from.kind == kBoolean) return value == "true" ? "1" : "0";
  if (IsIntegerType(to)) return ConvertToInteger(from, to, value);
  if (IsRealType(to)) return ConvertToReal(from, to, value);
  return normal;
}

}  // namespace jobtracker
