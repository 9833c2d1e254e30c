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

}  // namespace jobtracker

#endif  // PROTO_DATA_DIRECTORY_H_
