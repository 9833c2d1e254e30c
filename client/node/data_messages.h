// Conversions between storage/'s types and DataService's messages.

#ifndef CLIENT_NODE_DATA_MESSAGES_H_
#define CLIENT_NODE_DATA_MESSAGES_H_

#include "jobtracker/v1/data_service.pb.h"
#include "storage/file_system.h"

namespace jobtracker {

static_assert(static_cast<int>(FileStatus::Kind::kOther) ==
              v1::FileStatus::Kind_MAX);
static_assert(static_cast<int>(FindPurpose::kListing) ==
              v1::FindFilesRequest::Purpose_MAX);

inline v1::FileIdentity ToProto(const FileIdentity& identity) {
  v1::FileIdentity out;
  out.set_length(identity.length);
  out.set_inode(identity.inode);
  out.set_modified_time_ns(identity.modified_time_ns);
  out.set_sample_size(identity.sample_size);
  out.set_sample_crc32(identity.sample_crc32);
  if (identity.format != nullptr) {
    out.set_format(std::string(identity.format->name));
  }
  return out;
}

inline FileIdentity FromProto(const v1::FileIdentity& identity) {
  return {identity.length(),           identity.inode(),
          identity.modified_time_ns(), identity.sample_size(),
          identity.sample_crc32(),     FindFormat(identity.format())};
}

inline v1::FileStatus::Kind ToProto(FileStatus::Kind kind) {
  return static_cast<v1::FileStatus::Kind>(kind);
}

inline FileStatus::Kind FromProto(v1::FileStatus::Kind kind) {
  return v1::FileStatus::Kind_IsValid(kind)
             ? static_cast<FileStatus::Kind>(kind)
             : FileStatus::Kind::kOther;
}

}  // namespace jobtracker

#endif  // CLIENT_NODE_DATA_MESSAGES_H_
