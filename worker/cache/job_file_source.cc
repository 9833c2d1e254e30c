#include "worker/cache/job_file_source.h"

#include "base/status.h"

namespace jobtracker {

absl::Status JobFileSource::ReadAll(
    const std::string& file,
    absl::FunctionRef<absl::Status(absl::string_view)> consume) {
  for (int64_t offset = 0;;) {
    ASSIGN_OR_RETURN(const v1::ReadJobFileResponse piece,
                     Read(file, offset, /*length=*/0));
    RETURN_IF_ERROR(consume(piece.data()));
    if (piece.end_of_file()) return absl::OkStatus();
    offset += std::ssize(piece.data());
  }
}

}  // namespace jobtracker
