#include "columnar/read/scalar_json.h"

#include <array>
#include <charconv>
#include <type_traits>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/strip.h"
#include "arrow/array.h"
#include "arrow/util/decimal.h"
#include "arrow/util/float16.h"
#include "base/status.h"
#include "catalog/text/conversion.h"
#include "catalog/text/scalars.h"
#include "columnar/read/time_text.h"

namespace jobtracker::columnar {
namespace {

using enum HiveType::Kind;
using ArrowId = arrow::Type;

template <typename Integer>
void AppendInteger(Integer value, std::string& json) {
  std::array<char, 20> digits;
  json.append(
      digits.data(),
      std::to_chars(digits.begin(), digits.end(), value).ptr - digits.begin());
}

template <typename Number>
Printer NumberPrinter(const arrow::Array& array) {
  return [values = array.data()->GetValues<Number>(1)](int64_t i,
                                                       std::string& json) {
    if constexpr (std::is_integral_v<Number>) {
      AppendInteger(values[i], json);
    } else {
      AppendRealJson(values[i], json);
    }
    return true;
  };
}

template <typename Print>
Printer Quoted(Print print) {
  return [print](int64_t i, std::string& json) {
    const bool is_printed = print(i, json += '"');
    json += '"';
    return is_printed;
  };
}

template <typename Decimal>
Printer DecimalPrinter(const arrow::Array& array) {
  const auto& values = static_cast<const arrow::FixedSizeBinaryArray&>(array);
  const size_t scale =
      static_cast<const arrow::DecimalType&>(*array.type()).scale();
  return Quoted([&values, scale](int64_t i, std::string& json) {
    const Decimal value(values.GetValue(i));
    const size_t first_digit = json.size() + (value.IsNegative() ? 1 : 0);
    json += value.ToIntegerString();
    if (scale == 0) return true;
    if (const size_t digits = json.size() - first_digit; digits <= scale) {
      json.insert(first_digit, scale + 1 - digits, '0');
    }
    json.insert(json.size() - scale, 1, '.');
    while (json.back() == '0') json.pop_back();
    if (json.back() == '.') json.pop_back();
    return true;
  });
}

int64_t NanosecondsIn(const arrow::Array& timestamps) {
  // Indexed by arrow::TimeUnit.
  constexpr std::array<int64_t, 4> kUnits = {1'000'000'000, 1'000'000, 1'000,
                                             1};
  return kUnits[static_cast<const arrow::TimestampType&>(*timestamps.type())
                    .unit()];
}

Printer TimestampPrinter(const ColumnValues& column,
                         const Annotation& annotation) {
  constexpr int64_t kSecond = 1'000'000'000;
  const int64_t* values = column.values->data()->GetValues<int64_t>(1);
  const int64_t unit = NanosecondsIn(*column.values);
  if (column.in_seconds == nullptr ||
      NanosecondsIn(*column.in_seconds) == unit) {
    return Quoted([=, &annotation, per_second = kSecond / unit](
                      int64_t i, std::string& json) {
      return AppendTimestamp(values[i] / per_second,
                             values[i] % per_second * unit, annotation, json);
    });
  }
  const int64_t* seconds = column.in_seconds->data()->GetValues<int64_t>(1);
  return Quoted([=, &annotation](int64_t i, std::string& json) {
    // Both sides overflow alike, so their difference is right.
    const uint64_t rest =
        values[i] - static_cast<uint64_t>(seconds[i]) * kSecond;
    return AppendTimestamp(seconds[i], static_cast<int64_t>(rest), annotation,
                           json);
  });
}

template <typename Integer>
Printer DatePrinter(const arrow::Array& array, int64_t per_day,
                    const Annotation& annotation) {
  return Quoted([values = array.data()->GetValues<Integer>(1), per_day,
                 &annotation](int64_t i, std::string& json) {
    return AppendDate(values[i] / per_day, annotation, json);
  });
}

// For each kind of string and of binary: calls `print` with the bytes.
template <typename Print>
Printer BytesPrinter(const arrow::Array& array, Print print) {
  const auto over = [&print](const auto& values) -> Printer {
    return [&values, print](int64_t i, std::string& json) {
      const std::string_view bytes = values.GetView(i);
      print(absl::string_view(bytes.data(), bytes.size()), json);
      return true;
    };
  };
  if (arrow::is_binary_like(array.type_id())) {
    return over(static_cast<const arrow::BinaryArray&>(array));
  }
  if (arrow::is_large_binary_like(array.type_id())) {
    return over(static_cast<const arrow::LargeBinaryArray&>(array));
  }
  if (arrow::is_binary_view_like(array.type_id())) {
    return over(static_cast<const arrow::BinaryViewArray&>(array));
  }
  return over(static_cast<const arrow::FixedSizeBinaryArray&>(array));
}

void AppendBinaryJson(absl::string_view bytes, std::string& json) {
  absl::StrAppend(&json, "\"", absl::Base64Escape(bytes), "\"");
}

// Prints it as the type `stored`, which is ScalarTypeOf it.
Printer StoredPrinter(const ColumnValues& column, const Annotation& annotation,
                      const HiveType& stored) {
  constexpr int64_t kMillisecondsADay = 86'400'000;
  const arrow::Array& array = *column.values;
  switch (array.type_id()) {
    case ArrowId::BOOL:
      return [&array](int64_t i, std::string& json) {
        json += static_cast<const arrow::BooleanArray&>(array).Value(i)
                    ? "true"
                    : "false";
        return true;
      };
    case ArrowId::INT8:
      return NumberPrinter<int8_t>(array);
    case ArrowId::INT16:
      return NumberPrinter<int16_t>(array);
    case ArrowId::INT32:
      return NumberPrinter<int32_t>(array);
    case ArrowId::INT64:
      return NumberPrinter<int64_t>(array);
    case ArrowId::UINT8:
      return NumberPrinter<uint8_t>(array);
    case ArrowId::UINT16:
      return NumberPrinter<uint16_t>(array);
    case ArrowId::UINT32:
      return NumberPrinter<uint32_t>(array);
    case ArrowId::UINT64:
      return NumberPrinter<uint64_t>(array);
    case ArrowId::FLOAT:
      return NumberPrinter<float>(array);
    case ArrowId::DOUBLE:
      return NumberPrinter<double>(array);
    case ArrowId::HALF_FLOAT:
      return [bits = array.data()->GetValues<uint16_t>(1)](int64_t i,
                                                           std::string& json) {
        AppendRealJson(arrow::util::Float16::FromBits(bits[i]).ToDouble(),
                       json);
        return true;
      };
    case ArrowId::DECIMAL32:
      return DecimalPrinter<arrow::Decimal32>(array);
    case ArrowId::DECIMAL64:
      return DecimalPrinter<arrow::Decimal64>(array);
    case ArrowId::DECIMAL128:
      return DecimalPrinter<arrow::Decimal128>(array);
    case ArrowId::DECIMAL256:
      return DecimalPrinter<arrow::Decimal256>(array);
    case ArrowId::DATE32:
      return DatePrinter<int32_t>(array, 1, annotation);
    case ArrowId::DATE64:
      return DatePrinter<int64_t>(array, kMillisecondsADay, annotation);
    case ArrowId::TIMESTAMP:
      return TimestampPrinter(column, annotation);
    default:
      return BytesPrinter(
          array, stored.kind == kString ? AppendJsonString : AppendBinaryJson);
  }
}

// Where Hive's readers of both formats agree, or only one gives a value that
// makes sense.
bool IsConvertibleInFile(const HiveType& from, const HiveType& to,
                         const Annotation& annotation) {
  if (from.kind == to.kind) return true;
  if (from.kind == kBoolean) return false;
  if (from.kind == kBinary) return IsStringType(to) && annotation.may_be_text;
  if (IsStringType(to)) return true;
  if (IsIntegerType(to))
    return IsIntegerType(from) || (from.kind == kDecimal && from.scale == 0);
  if (IsNumberType(to)) return !IsTimeType(from);
  return to.kind == kBinary ? from.kind == kString
                            : IsTimeType(from) && IsTimeType(to);
}

// `text` is Hive's for a value of the type `from`. As in Hive, what does not
// fit a number's type is null.
void AppendConverted(const HiveType& from, const HiveType& to,
                     absl::string_view text, std::string& json) {
  if (IsTimeType(to)) {
    absl::StrAppend(&json, "\"", text.substr(0, text.find(' ')),
                    to.kind == kDate ? "\"" : " 00:00:00\"");
  } else if (!IsRealType(to)) {
    AppendScalarJson(to, text, json);
  } else if (const auto converted = ConvertScalar(from, to, text)) {
    AppendScalarJson(to, *converted, json);
  } else {
    json += "null";
  }
}

}  // namespace

std::optional<HiveType> ScalarTypeOf(const arrow::DataType& type,
                                     const Annotation& annotation) {
  constexpr int kDigitsOfUint64 = 20;
  if (annotation.is_interval) return std::nullopt;
  if (arrow::is_decimal(type.id())) {
    const auto& decimal = static_cast<const arrow::DecimalType&>(type);
    if (decimal.scale() < 0) return std::nullopt;
    return HiveType{kDecimal, decimal.precision(), decimal.scale()};
  }
  switch (type.id()) {
    case ArrowId::BOOL:
      return HiveType{kBoolean};
    case ArrowId::INT8:
      return HiveType{kTinyInt};
    case ArrowId::UINT8:
    case ArrowId::INT16:
      return HiveType{kSmallInt};
    case ArrowId::UINT16:
    case ArrowId::INT32:
      return HiveType{kInt};
    case ArrowId::UINT32:
    case ArrowId::INT64:
      return HiveType{kBigInt};
    case ArrowId::UINT64:
      return HiveType{kDecimal, kDigitsOfUint64};
    case ArrowId::HALF_FLOAT:
    case ArrowId::FLOAT:
      return HiveType{kFloat};
    case ArrowId::DOUBLE:
      return HiveType{kDouble};
    case ArrowId::DATE32:
    case ArrowId::DATE64:
      return HiveType{kDate};
    case ArrowId::TIMESTAMP:
      return HiveType{kTimestamp};
    case ArrowId::NA:
    case ArrowId::STRING:
    case ArrowId::LARGE_STRING:
    case ArrowId::STRING_VIEW:
      return HiveType{kString};
    case ArrowId::BINARY:
    case ArrowId::LARGE_BINARY:
    case ArrowId::BINARY_VIEW:
    case ArrowId::FIXED_SIZE_BINARY:
      return HiveType{annotation.is_text ? kString : kBinary};
    default:
      return std::nullopt;
  }
}

absl::StatusOr<Printer> MakeScalarPrinter(const ColumnValues& column,
                                          const Annotation& annotation,
                                          const HiveType* as) {
  const arrow::Array& array = *column.values;
  const std::optional<HiveType> stored =
      ScalarTypeOf(*array.type(), annotation);
  if (!stored) {
    return Invalid(
        "its type ",
        annotation.is_interval ? "interval" : array.type()->ToString(),
        " has no JSON form; leave it out with --columns");
  }
  Printer print = StoredPrinter(column, annotation, *stored);
  if (as == nullptr) return print;
  const HiveType& from = *stored;
  const HiveType& to = *as;
  if (!to.is_scalar() || !IsConvertibleInFile(from, to, annotation)) {
    return Invalid("it is ", ToString(from), " in the file and ", ToString(to),
                   " in the table, and that conversion is not supported");
  }
  if (from.kind == kString || from.kind == kBinary) {
    if (to.kind == kBinary) return BytesPrinter(array, AppendBinaryJson);
    return BytesPrinter(
        array, [&to, &annotation](absl::string_view text, std::string& json) {
          if (annotation.is_padded)
            text = text.substr(0, text.find_last_not_of(' ') + 1);
          AppendConverted({kString}, to, text, json);
        });
  }
  // A decimal is printed in quotes, and an unsigned integer is not.
  const bool is_same = from.kind == to.kind && from.size == to.size &&
                       from.scale == to.scale &&
                       array.type_id() != ArrowId::UINT64;
  if (is_same ||
      (IsIntegerType(from) && IsIntegerType(to) && from.kind < to.kind)) {
    return print;
  }
  return [print, from, &to](int64_t i, std::string& json) {
    std::string text;
    if (!print(i, text)) return false;
    AppendConverted(
        from, to, absl::StripSuffix(absl::StripPrefix(text, "\""), "\""), json);
    return true;
  };
}

}  // namespace jobtracker::columnar
