#ifndef STORAGE_EXISTING_OUTPUT_H_
#define STORAGE_EXISTING_OUTPUT_H_

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "storage/file_system.h"

namespace jobtracker {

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

// Fails with kAlreadyExists for kOther.
absl::Status CheckMayOverwrite(ExistingOutput existing,
                               const std::string& path);

}  // namespace jobtracker

#endif  // STORAGE_EXISTING_OUTPUT_H_
