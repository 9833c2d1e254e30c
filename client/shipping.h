// The files and directories of --file, as they travel with a job.

#ifndef CLIENT_SHIPPING_H_
#define CLIENT_SHIPPING_H_

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "client/upload.h"
#include "jobtracker/v1/job.pb.h"

namespace jobtracker {

// For a path on this machine. Only a job with a key needs the digest.
absl::StatusOr<v1::ShippedFile> DescribeShippedFile(const std::string& path,
                                                    bool with_digest);

// Hands over a local file's bytes, or a directory as ShippedFile describes it.
absl::Status ReadShippedFile(const std::string& path, PieceSink take);

// How many bytes that is, for a directory.
absl::StatusOr<int64_t> MeasureShippedDirectory(const std::string& path);

}  // namespace jobtracker

#endif  // CLIENT_SHIPPING_H_
