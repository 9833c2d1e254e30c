// The two requests that read a file. Both send their replies over the link.

#ifndef COLUMNAR_READ_SCAN_H_
#define COLUMNAR_READ_SCAN_H_

#include "absl/status/status.h"
#include "columnar/link.h"

namespace jobtracker::columnar {

absl::Status Describe(const File& file, Link& link);
absl::Status RunScan(const Scan& scan, Link& link);

}  // namespace jobtracker::columnar

#endif  // COLUMNAR_READ_SCAN_H_
