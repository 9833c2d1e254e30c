#include "storage/schemes.h"

namespace jobtracker {

#define SCHEME(name, factory) FileSystemFactory factory;
#include "storage/schemes.def"
#undef SCHEME

std::vector<Scheme> RegisteredSchemes() {
  return {
#define SCHEME(name, factory) {name, factory},
#include "storage/schemes.def"  // NOLINT(*-duplicate-include)
#undef SCHEME
  };
}

}  // namespace jobtracker
