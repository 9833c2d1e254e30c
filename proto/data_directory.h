#ifndef PROTO_DATA_DIRECTORY_H_
#define PROTO_DATA_DIRECTORY_H_

#include "base/data_directory.h"
#include "jobtracker/v1/data_host.pb.h"

namespace jobtracker {

inline v1::DataDirectory ToProto(const DataDirectory& directory) {
  v1::DataDirectory out;
  out.set_path(directory.path);
  out.set_writable(directory.writable);
  out.set_fingerprint(directory.fingerprint);
  return out;
}

inline DataDirectory FromProto(const v1::DataDirectory& directory) {
  return {directory.path(), directory.writable(), directory.fingerprint()};
}

}  // namespace jobtracker

#endif  // PROTO_DATA_DIRECTORY_H_
