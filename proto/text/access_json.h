#ifndef PROTO_TEXT_ACCESS_JSON_H_
#define PROTO_TEXT_ACCESS_JSON_H_

#include <google/protobuf/util/json_util.h>

#include <string>

#include "jobtracker/v1/access.pb.h"

namespace jobtracker {

// The text of an access file.
inline std::string AccessToJson(const v1::Access& access) {
  google::protobuf::util::JsonPrintOptions format;
  format.add_whitespace = true;
  format.preserve_proto_field_names = true;
  std::string json;
  google::protobuf::util::MessageToJsonString(access, &json, format);
  return json;
}

}  // namespace jobtracker

#endif  // PROTO_TEXT_ACCESS_JSON_H_
