#include "cli/output.h"

#include <google/protobuf/reflection.h>

#include <algorithm>
#include <cstdio>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "absl/time/time.h"
#include "base/json.h"
#include "base/status.h"
#include "base/text.h"
#include "jobtracker/v1/job.pb.h"

namespace jobtracker::cli {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

Json Convert(const Message& message);

// `index` counts only for a repeated field.
Json ConvertValue(const Message& message, const FieldDescriptor* field,
                  int index) {
  const google::protobuf::Reflection& r = *message.GetReflection();
  const bool list = field->is_repeated();
  switch (field->cpp_type()) {
    case FieldDescriptor::CPPTYPE_MESSAGE:
      return Convert(list ? r.GetRepeatedMessage(message, field, index)
                          : r.GetMessage(message, field));
    case FieldDescriptor::CPPTYPE_STRING:
      return list ? r.GetRepeatedString(message, field, index)
                  : r.GetString(message, field);
    case FieldDescriptor::CPPTYPE_ENUM:
      return ShortName(*field->enum_type(), r.GetEnumValue(message, field));
    case FieldDescriptor::CPPTYPE_INT32:
      return r.GetInt32(message, field);
    case FieldDescriptor::CPPTYPE_INT64:
      return r.GetInt64(message, field);
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return r.GetDouble(message, field);
    case FieldDescriptor::CPPTYPE_BOOL:
      return r.GetBool(message, field);
    default:  // No message that is shown has another type.
      return nullptr;
  }
}

Json ConvertField(const Message& message, const FieldDescriptor* field) {
  const google::protobuf::Reflection& reflection = *message.GetReflection();
  if (field->has_optional_keyword() && !reflection.HasField(message, field)) {
    return nullptr;
  }
  if (!field->is_repeated()) return ConvertValue(message, field, 0);
  if (field->message_type() == v1::Counter::descriptor()) {
    Json groups = Json::object();
    for (const v1::Counter& counter :
         reflection.GetRepeatedFieldRef<v1::Counter>(message, field)) {
      groups[counter.group()][counter.name()] = counter.value();
    }
    return groups;
  }
  Json list = Json::array();
  for (int i = 0; i < reflection.FieldSize(message, field); ++i) {
    list.push_back(ConvertValue(message, field, i));
  }
  return list;
}

Json Convert(const Message& message) {
  const google::protobuf::Descriptor& type = *message.GetDescriptor();
  Json json = Json::object();
  for (int i = 0; i < type.field_count(); ++i) {
    json[type.field(i)->name()] = ConvertField(message, type.field(i));
  }
  return json;
}

size_t CountCharacters(const std::string& text) {
  return std::ranges::count_if(text, [](char c) { return (c & 0xC0) != 0x80; });
}

}  // namespace

void PrintBytes(absl::string_view bytes) {
  if (!bytes.empty()) std::fwrite(bytes.data(), 1, bytes.size(), stdout);
}

void PrintLine(absl::string_view text) {
  PrintBytes(PrintableText(text) + "\n");
}

void Tell(absl::string_view text) {
  std::fflush(stdout);
  std::fputs((PrintableText(text) + "\n").c_str(), stderr);
}

absl::Status FinishPrinting() {
  if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0)
    return absl::OkStatus();
  return absl::DataLossError("could not write all of the standard output");
}

std::string ToJson(const Message& message) { return ToText(Convert(message)); }

void PrintJson(const Message& message) { PrintBytes(ToJson(message) + "\n"); }

void JsonListPrinter::Add(absl::string_view json) {
  PrintBytes(start_.empty() ? ",\n" : std::exchange(start_, {}) + "\n");
  PrintBytes(json);
}

void JsonListPrinter::Finish() { PrintBytes(start_ + "]}\n"); }

std::string ShortName(const google::protobuf::EnumDescriptor& type, int value) {
  const auto* known = type.FindValueByNumber(value);
  if (known == nullptr) return absl::StrCat(value);
  // The prefix is the type's name, with an underscore after each word.
  return known->name().substr(
      type.name().size() +
      std::ranges::count_if(type.name(), absl::ascii_isupper));
}

std::string FormatTime(int64_t millis) {
  if (millis == 0) return "-";
  return absl::FormatTime("%Y-%m-%d %H:%M:%S", absl::FromUnixMillis(millis),
                          absl::LocalTimeZone());
}

std::string FormatPercent(double share) {
  return absl::StrFormat("%.0f%%", share * 100);
}

void Table::Add(std::vector<std::string> cells) {
  widths_.resize(std::max(widths_.size(), cells.size()));
  for (size_t i = 0; i < cells.size(); ++i) {
    cells[i] = PrintableLine(cells[i]);
    widths_[i] = std::max(widths_[i], CountCharacters(cells[i]));
  }
  rows_.push_back(std::move(cells));
  // A very long table goes out in parts, each aligned in itself.
  constexpr size_t kMaxRowsHeld = 10'000;
  if (rows_.size() == kMaxRowsHeld) Print();
}

void Table::Print() {
  for (const std::vector<std::string>& row : std::exchange(rows_, {})) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      line.append(row[i]).append(widths_[i] + 2 - CountCharacters(row[i]), ' ');
    }
    absl::StripTrailingAsciiWhitespace(&line);
    PrintBytes(line + "\n");
  }
}

}  // namespace jobtracker::cli
