#ifndef STORAGE_EXISTING_OUTPUT_H_
#define STORAGE_EXISTING_OUTPUT_H_

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "storage/file_system.h"

namespace jobtracker {

inline constexpr absl::string_view kSuccessMarker = "_SUCCESS";

// What there is where a job is to write.
enum class ExistingOutput : uint8_t {
  kNothing,
  kEmptyDirectory,
  // Of a job that has succeeded, has failed or is running.
  kJobsOutput,
  kOther,
};

absl::StatusOr<ExistingOutput> FindExistingOutput(FileSystem& fs,
                                                  const std::string& path);

// The same, but fails with kAlreadyExists for what --overwrite must spare.
absl::StatusOr<ExistingOutput> CheckMayOverwrite(FileSystem& fs,
                                                 const std::string& path);

}  // namespace jobtracker

#endif  // STORAGE_EXISTING_OUTPUT_H_
