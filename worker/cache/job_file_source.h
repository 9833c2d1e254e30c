#ifndef WORKER_CACHE_JOB_FILE_SOURCE_H_
#define WORKER_CACHE_JOB_FILE_SOURCE_H_

#include <cstdint>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "jobtracker/v1/worker_service.pb.h"

namespace jobtracker {

// Reads a job's files from the tracker, on behalf of one attempt. Every call
// fails once that attempt is told to stop.
class JobFileSource {
 public:
  virtual ~JobFileSource() = default;

  // One ReadJobFile call. With a `length` of 0, the tracker chooses how much to
  // send. An old tracker always does.
  virtual absl::StatusOr<v1::ReadJobFileResponse> Read(const std::string& file,
                                                       int64_t offset,
                                                       int64_t length) = 0;
  // Calls `is_done`, which should block for a moment, until it returns true.
  // The time does not count toward the attempt's timeout.
  virtual absl::Status Await(absl::FunctionRef<bool()> is_done) = 0;

  // Passes all of `file` to `consume`, a piece at a time.
  absl::Status ReadAll(
      const std::string& file,
      absl::FunctionRef<absl::Status(absl::string_view)> consume);
};

}  // namespace jobtracker

#endif  // WORKER_CACHE_JOB_FILE_SOURCE_H_
