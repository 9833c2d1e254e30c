#ifndef CLIENT_PLANNING_INPUT_FILES_H_
#define CLIENT_PLANNING_INPUT_FILES_H_

#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/planning/input_request.h"
#include "splitmeta/split_planner.h"
#include "storage/file_systems.h"

namespace jobtracker {

// How many files planning looks at at the same time.
inline constexpr size_t kFilesAtOnce = 8;

// The files that `inputs` stand for: each is a file, a directory or a glob.
// `warn` hears of files that may be incomplete.
absl::StatusOr<std::vector<InputFile>> ListInputFiles(
    FileSystems& file_systems, std::span<const std::string> inputs,
    const FindOptions& options, const WarningSink& warn);

// What a file is. It reads the file only if listing has left that open.
absl::StatusOr<const FileFormat*> CompleteFormat(FileSystems& file_systems,
                                                 const std::string& path,
                                                 const FileIdentity& identity);

// Gives each file's identity its format, as a job with these records sees it.
// It reads the heads that listing has not. If one cannot be read from here, the
// format stays unknown until a task opens the file.
void FindFormats(FileSystems& file_systems, const RecordFormat& records,
                 std::span<InputFile> files);

// The warning for a host that --skip-missing-hosts has passed over.
std::string WarnOfSkippedHost(const absl::Status& why);

}  // namespace jobtracker

#endif  // CLIENT_PLANNING_INPUT_FILES_H_
