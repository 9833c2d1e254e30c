#include "proto/text/message_json.h"

#include <algorithm>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "google/protobuf/reflection.h"
#include "jobtracker/v1/job.pb.h"

namespace jobtracker {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

// `index` is used only for a repeated field.
Json ConvertValue(const Message& message, const FieldDescriptor* field,
                  int index) {
  const google::protobuf::Reflection& r = *message.GetReflection();
  const bool list = field->is_repeated();
  switch (field->cpp_type()) {
    case FieldDescriptor::CPPTYPE_MESSAGE:
      return ToJson(list ? r.GetRepeatedMessage(message, field, index)
                         : r.GetMessage(message, field));
    case FieldDescriptor::CPPTYPE_STRING:
      return list ? r.GetRepeatedString(message, field, index)
                  : r.GetString(message, field);
    case FieldDescriptor::CPPTYPE_ENUM:
      return ShortName(*field->enum_type(),
                       list ? r.GetRepeatedEnumValue(message, field, index)
                            : r.GetEnumValue(message, field));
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

// Its keys must be text. They come out in order.
Json ConvertMap(const Message& message, const FieldDescriptor* field) {
  std::map<std::string, Json> entries;
  for (int i = 0; i < message.GetReflection()->FieldSize(message, field); ++i) {
    const Json entry = ConvertValue(message, field, i);
    entries[entry["key"]] = entry["value"];
  }
  return entries;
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
  if (field->is_map()) return ConvertMap(message, field);
  Json list = Json::array();
  for (int i = 0; i < reflection.FieldSize(message, field); ++i) {
    list.push_back(ConvertValue(message, field, i));
  }
  return list;
}

}  // namespace

Json ToJson(const Message& message) {
  const google::protobuf::Descriptor& type = *message.GetDescriptor();
  Json json = Json::object();
  for (int i = 0; i < type.field_count(); ++i) {
    json[type.field(i)->name()] = ConvertField(message, type.field(i));
  }
  return json;
}

std::string ShortName(const google::protobuf::EnumDescriptor& type, int value) {
  const auto* known = type.FindValueByNumber(value);
  if (known == nullptr) return absl::StrCat(value);
  // The prefix is the type's name, with an underscore after each word.
  return known->name().substr(
      type.name().size() +
      std::ranges::count_if(type.name(), absl::ascii_isupper));
}

}  // namespace jobtracker
