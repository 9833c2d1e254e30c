#include "storage/existing_output.h"

#include <algorithm>
#include <vector>

#include "base/status.h"
#include "storage/find.h"

namespace jobtracker {

absl::StatusOr<ExistingOutput> FindExistingOutput(FileSystem& fs,
                                                  const std::string& path) {
  const absl::StatusOr<FileStatus> status = fs.Stat(path);
  if (absl::IsNotFound(status.status())) return ExistingOutput::kNothing;
  RETURN_IF_ERROR(status.status());
  // A rename would replace a link, and leave what it leads to as it is.
  if (status->kind != FileStatus::Kind::kDirectory || status->is_link) {
    return ExistingOutput::kOther;
  }
  ASSIGN_OR_RETURN(const std::vector<std::string> names, fs.List(path));
  if (names.empty()) return ExistingOutput::kEmptyDirectory;
  return std::ranges::count(names, "_SUCCESS") > 0 || IsUnfinishedOutput(names)
             ? ExistingOutput::kJobsOutput
             : ExistingOutput::kOther;
}

absl::Status CheckMayOverwrite(ExistingOutput existing,
                               const std::string& path) {
  if (existing != ExistingOutput::kOther) return absl::OkStatus();
  return absl::AlreadyExistsError(absl::StrCat(
      "--overwrite does not replace ", path,
      ", which is not a job's output: that is a directory with _SUCCESS, and "
      "no link to one; remove it yourself, or choose another"));
}

}  // namespace jobtracker
