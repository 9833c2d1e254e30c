#include "columnar/write/arrays.h"

#include <algorithm>
#include <cstdlib>
#include <string>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/time/time.h"
#include "arrow/array.h"
#include "arrow/builder.h"
#include "arrow/util/decimal.h"
#include "catalog/columnar/timestamps.h"

namespace jobtracker::columnar {
namespace {

using Values = std::vector<const Value*>;
using MaybeArray = arrow::Result<std::shared_ptr<arrow::Array>>;

// `parse` gets text that has been checked against the type.
template <typename Builder, typename Parse>
MaybeArray Build(std::shared_ptr<arrow::DataType> type, const Values& values,
                 Parse parse) {
  Builder builder(std::move(type), arrow::system_memory_pool());
  for (const Value* value : values) {
    ARROW_RETURN_NOT_OK(value->is_null()
                            ? builder.AppendNull()
                            : builder.Append(parse(value->text())));
  }
  return builder.Finish();
}

template <typename Type>
MaybeArray BuildIntegers(const Values& values) {
  return Build<arrow::NumericBuilder<Type>>(
      std::make_shared<Type>(), values, [](const std::string& text) {
        return static_cast<typename Type::c_type>(std::stoll(text));
      });
}

absl::Duration SinceEpoch(const char* format, const std::string& text) {
  absl::Time time;
  absl::ParseTime(format, text, &time, nullptr);
  return time - absl::UnixEpoch();
}

MaybeArray BuildTimestamps(const Values& values) {
  const auto all = [&values](bool (*fits)(absl::string_view)) {
    return std::ranges::all_of(values, [fits](const Value* value) {
      return value->is_null() || fits(value->text());
    });
  };
  const bool is_nano = all(FitsNanoseconds);
  if (!is_nano && !all(FitsMicroseconds)) {
    return arrow::Status::CapacityError("no one unit holds its timestamps");
  }
  return Build<arrow::TimestampBuilder>(
      arrow::timestamp(is_nano ? arrow::TimeUnit::NANO
                               : arrow::TimeUnit::MICRO),
      values, [is_nano](const std::string& text) {
        return SinceEpoch("%Y-%m-%d %H:%M:%E*S", text) /
               (is_nano ? absl::Nanoseconds(1) : absl::Microseconds(1));
      });
}

MaybeArray BuildScalars(const HiveType& type, const Values& values,
                        v1::TableFormat format) {
  using Kind = HiveType::Kind;
  using Text = const std::string&;
  switch (type.kind) {
    case Kind::kBoolean:
      return Build<arrow::BooleanBuilder>(
          arrow::boolean(), values, [](Text text) { return text == "true"; });
    case Kind::kTinyInt:
      return BuildIntegers<arrow::Int8Type>(values);
    case Kind::kSmallInt:
      return BuildIntegers<arrow::Int16Type>(values);
    case Kind::kInt:
      return BuildIntegers<arrow::Int32Type>(values);
    case Kind::kBigInt:
      return BuildIntegers<arrow::Int64Type>(values);
    case Kind::kFloat:
      return Build<arrow::FloatBuilder>(
          arrow::float32(), values,
          [](Text text) { return std::strtof(text.c_str(), nullptr); });
    case Kind::kDouble:
      return Build<arrow::DoubleBuilder>(
          arrow::float64(), values,
          [](Text text) { return std::strtod(text.c_str(), nullptr); });
    case Kind::kDecimal:
      // The text has exactly as many places as the type.
      return Build<arrow::Decimal128Builder>(
          arrow::decimal128(type.size, type.scale), values,
          [](Text text) { return arrow::Decimal128(text); });
    case Kind::kBinary:
      return Build<arrow::BinaryBuilder>(arrow::binary(), values,
                                         [](Text text) {
                                           std::string bytes;
                                           absl::Base64Unescape(text, &bytes);
                                           return bytes;
                                         });
    case Kind::kDate:
      return Build<arrow::Date32Builder>(
          arrow::date32(), values, [](Text text) {
            return static_cast<int32_t>(SinceEpoch("%Y-%m-%d", text) /
                                        absl::Hours(24));
          });
    case Kind::kTimestamp:
      return BuildTimestamps(values);
    default: {
      // Hive keeps a char's padding in ORC alone.
      const bool strips =
          type.kind == Kind::kChar && format != v1::TABLE_FORMAT_ORC;
      return Build<arrow::StringBuilder>(
          arrow::utf8(), values, [strips](std::string_view text) {
            return strips ? text.substr(0, text.find_last_not_of(' ') + 1)
                          : text;
          });
    }
  }
}

}  // namespace

MaybeArray ToArray(const HiveType& type, const Values& values,
                   v1::TableFormat format) {
  if (type.is_scalar()) return BuildScalars(type, values, format);
  const bool is_struct = type.kind == HiveType::Kind::kStruct;
  const size_t width = type.fields.size();
  std::vector<Values> child_values(width);
  arrow::TypedBufferBuilder<bool> validity;
  arrow::Int32Builder offsets;
  ARROW_RETURN_NOT_OK(offsets.Append(0));
  for (const Value* value : values) {
    for (int i = 0; i < value->items_size(); ++i) {
      child_values[i % width].push_back(&value->items(i));
    }
    // A null struct still takes a place in each member.
    if (is_struct && value->is_null()) {
      for (Values& member : child_values) member.push_back(value);
    }
    ARROW_RETURN_NOT_OK(validity.Append(!value->is_null()));
    ARROW_RETURN_NOT_OK(
        offsets.Append(static_cast<int32_t>(child_values[0].size())));
  }
  arrow::ArrayVector children;
  std::vector<std::string> names;
  for (size_t i = 0; i < width; ++i) {
    ARROW_ASSIGN_OR_RAISE(
        children.emplace_back(),
        ToArray(type.fields[i].type, child_values[i], format));
    names.push_back(type.fields[i].name);
  }
  ARROW_ASSIGN_OR_RAISE(const auto is_valid, validity.Finish());
  if (is_struct) return arrow::StructArray::Make(children, names, is_valid);
  ARROW_ASSIGN_OR_RAISE(const auto starts, offsets.Finish());
  arrow::MemoryPool* const pool = arrow::system_memory_pool();
  if (type.kind == HiveType::Kind::kArray) {
    return arrow::ListArray::FromArrays(*starts, *children[0], pool, is_valid);
  }
  return arrow::MapArray::FromArrays(starts, children[0], children[1], pool,
                                     is_valid);
}

}  // namespace jobtracker::columnar
