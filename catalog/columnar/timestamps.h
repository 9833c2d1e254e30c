// Arrow counts time in 64 bits, so a timestamp that it writes must fit one of
// two units. These take Hive's text.

#ifndef CATALOG_COLUMNAR_TIMESTAMPS_H_
#define CATALOG_COLUMNAR_TIMESTAMPS_H_

#include "absl/strings/string_view.h"

namespace jobtracker {

inline bool FitsNanoseconds(absl::string_view timestamp) {
  return timestamp >= "1678" && timestamp < "2262";
}

inline bool FitsMicroseconds(absl::string_view timestamp) {
  return timestamp.size() < sizeof("yyyy-mm-dd hh:mm:ss.ffffff");
}

}  // namespace jobtracker

#endif  // CATALOG_COLUMNAR_TIMESTAMPS_H_
