#ifndef WORKER_CACHE_UNPACK_H_
#define WORKER_CACHE_UNPACK_H_

#include <string>

#include "absl/status/status.h"

namespace jobtracker {

// Makes the new `directory` from a file that holds it, as the API's ShippedFile
// describes. Nothing is made outside it, whatever that file says.
absl::Status UnpackDirectory(const std::string& packed,
                             const std::string& directory);

}  // namespace jobtracker

#endif  // WORKER_CACHE_UNPACK_H_
