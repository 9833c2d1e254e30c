// The only place where the tracker looks inside a split. It does so for workers
// that ask, on their calls' threads, and nothing that it decides depends on it.

#ifndef SERVER_CONVERT_DECODED_SPLIT_H_
#define SERVER_CONVERT_DECODED_SPLIT_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "jobtracker/v1/worker_service.pb.h"

namespace jobtracker {

// Room for the longest item or path. It also bounds what a damaged record can
// make the tracker allocate.
inline constexpr int64_t kMaxDecodedSplitBytes = 128 << 10;

// Decodes the record that starts `bytes`. kFailedPrecondition if it is damaged,
// or is neither a file split nor an item.
absl::StatusOr<v1::DecodeSplitResponse> DecodeSplitRecord(
    absl::string_view bytes);

}  // namespace jobtracker

#endif  // SERVER_CONVERT_DECODED_SPLIT_H_
