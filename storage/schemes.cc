#include "storage/schemes.h"

namespace jobtracker {

// Declares `factory`, so that a file system needs no header, and registers it.
#define REGISTER_SCHEME(name, factory) \
  FileSystemFactory factory;           \
  schemes.push_back({name, factory})

std::vector<Scheme> RegisteredSchemes() {
  std::vector<Scheme> schemes;
  REGISTER_SCHEME("hdfs", MakeWebHdfs);
  REGISTER_SCHEME("webhdfs", MakeWebHdfs);
  return schemes;
}

#undef REGISTER_SCHEME

}  // namespace jobtracker
