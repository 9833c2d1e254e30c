// Messages as the command line and the web page show them.

#ifndef PROTO_TEXT_MESSAGE_JSON_H_
#define PROTO_TEXT_MESSAGE_JSON_H_

#include <string>

#include "base/json.h"
#include "google/protobuf/generated_enum_reflection.h"
#include "google/protobuf/message.h"

namespace jobtracker {

// Unlike protobuf's own JSON: 64-bit numbers are numbers, zeros are present,
// enums lose their prefix, and counters are nested by group.
Json ToJson(const google::protobuf::Message& message);

// "RUNNING" for JOB_STATE_RUNNING.
std::string ShortName(const google::protobuf::EnumDescriptor& type, int value);
template <typename Enum>
std::string ShortName(Enum value) {
  return ShortName(*google::protobuf::GetEnumDescriptor<Enum>(), value);
}

}  // namespace jobtracker

#endif  // PROTO_TEXT_MESSAGE_JSON_H_
