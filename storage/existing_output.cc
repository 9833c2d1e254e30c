#include "storage/existing_output.h"

#include <algorithm>
#include <vector>

#include "base/status.h"
#include "splitmeta/ids.h"

namespace jobtracker {
namespace {

// Whether this entry shows that a job has written, or is writing, `directory`.
absl::StatusOr<bool> IsJobsMark(FileSystem& fs, const std::string& directory,
                                const std::string& name) {
  if (name.starts_with('.')) return ParseJobId(name.substr(1)).has_value();
  if (name != "_temporary") return name == kSuccessMarker;
  // Anyone may give a directory that name.
  const auto jobs = fs.List(JoinPath(directory, name));
  if (absl::IsUnavailable(jobs.status())) return jobs.status();
  return jobs.ok() && std::ranges::any_of(*jobs, [](const std::string& job) {
           return ParseJobId(job).has_value();
         });
}

template <typename... Pieces>
absl::Status Refuse(const std::string& path, const Pieces&... why) {
  return absl::AlreadyExistsError(
      absl::StrCat("--overwrite does not replace ", path, ", ", why...,
                   "; remove it yourself, or choose another output"));
}

absl::Status CheckHoldsNoOtherOutput(FileSystem& fs, const std::string& path) {
  ASSIGN_OR_RETURN(const std::vector<DirectoryEntry> entries,
                   fs.ListEntries(path));
  for (const DirectoryEntry& entry : entries) {
    if (entry.name.starts_with("part-")) continue;
    const std::string inner = JoinPath(path, entry.name);
    const absl::StatusOr<FileStatus> status =
        entry.status ? *entry.status : fs.Stat(inner);
    // A link's target is not replaced, so it need not exist.
    if (!status.ok() || status->is_link ||
        status->kind != FileStatus::Kind::kDirectory) {
      continue;
    }
    if (fs.Stat(JoinPath(inner, kSuccessMarker)).ok()) {
      return Refuse(path, "which holds another job's output, ", entry.name);
    }
  }
  return absl::OkStatus();
}

}  // namespace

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
  for (const std::string& name : names) {
    ASSIGN_OR_RETURN(const bool is_mark, IsJobsMark(fs, path, name));
    if (is_mark) return ExistingOutput::kJobsOutput;
  }
  return ExistingOutput::kOther;
}

absl::StatusOr<ExistingOutput> CheckMayOverwrite(FileSystem& fs,
                                                 const std::string& path) {
  ASSIGN_OR_RETURN(const ExistingOutput existing, FindExistingOutput(fs, path));
  if (existing == ExistingOutput::kOther) {
    return Refuse(path,
                  "which is not a job's output (it is a file, a symbolic link, "
                  "or a directory without _SUCCESS)");
  }
  if (existing == ExistingOutput::kJobsOutput) {
    RETURN_IF_ERROR(CheckHoldsNoOtherOutput(fs, path));
  }
  return existing;
}

}  // namespace jobtracker
