#include "worker/commit/output_directory.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/status.h"
#include "worker/commit/part_compression.h"

namespace jobtracker {
namespace {

// No side file's name may start with this, so it is a safe prefix for our own
// files in a fence.
constexpr absl::string_view kTemporary = "_temporary";
constexpr absl::string_view kOwnerDirectory = "_owner";
constexpr absl::string_view kSideFileListSuffix = ".files";
constexpr absl::string_view kNul("\0", 1);

template <typename T>
absl::StatusOr<T> EmptyIfMissing(absl::StatusOr<T> result) {
  if (absl::IsNotFound(result.status())) return T();
  return result;
}

std::string SideFileList(const std::string& run_directory,
                         const AttemptId& attempt) {
  return absl::StrCat(JoinPath(run_directory, ToString(attempt)),
                      kSideFileListSuffix);
}

absl::Status NameIsTaken(const std::string& name) {
  return absl::AlreadyExistsError(
      absl::StrCat("the name ", name,
                   " is taken in the output; give each task's files names of "
                   "their own, such as with $mapreduce_task_partition"));
}

}  // namespace

OutputDirectory::OutputDirectory(FileSystem& fs, absl::string_view path,
                                 const v1::JobSpec& spec,
                                 const v1::Launch& launch,
                                 const AttemptId& attempt)
    : fs_(fs),
      path_(absl::StripSuffix(path, "/")),
      uuid_(spec.uuid()),
      attempt_(attempt),
      parts_(spec.reduce_count() > 0 ? spec.reduce_count() : spec.map_count()),
      part_suffix_(PartCompression::Of(spec.command()).suffix),
      job_directory_(JoinPath(PathOf(kTemporary), ToString(attempt.task.job))),
      run_directory_(JoinPath(job_directory_, absl::StrCat(launch.run()))),
      fence_(FenceOf(attempt)) {}

std::string OutputDirectory::PathOf(absl::string_view name) const {
  return JoinPath(path_, name);
}

std::string OutputDirectory::OwnerMark() const {
  return JoinPath(JoinPath(run_directory_, kOwnerDirectory), uuid_);
}

std::string OutputDirectory::RetryMark() const {
  return PathOf("." + ToString(attempt_.task.job));
}

// All of a job's part names are equally long, so that they sort in task order.
std::string OutputDirectory::PartName(const AttemptId& attempt) const {
  const auto digits = static_cast<int>(absl::StrCat(parts_ - 1).size());
  return absl::StrFormat("part-%0*d%s", std::max(digits, 5), attempt.task.index,
                         part_suffix_);
}

bool OutputDirectory::IsPartName(absl::string_view name) const {
  return name.size() == PartName(attempt_).size() &&
         absl::ConsumePrefix(&name, "part-") &&
         absl::ConsumeSuffix(&name, part_suffix_) &&
         std::ranges::all_of(name, absl::ascii_isdigit);
}

std::string OutputDirectory::PartDraft() const {
  return absl::StrCat(fence_, "/.", PartName(attempt_), ".stdout");
}

// Another tracker can issue the same attempt ID, but not the same UUID.
std::string OutputDirectory::FenceOf(const AttemptId& attempt) const {
  if (IsMapOrReduce(attempt.task.type)) {
    return absl::StrCat(JoinPath(run_directory_, ToString(attempt)), "/job-",
                        uuid_);
  }
  return JoinPath(ParentOf(path_),
                  absl::StrCat(".", ToString(attempt), "-", uuid_));
}

// Workers of release 0.1 write no UUID. Then only the job's ID identifies the
// owner.
absl::StatusOr<OutputDirectory::Owner> OutputDirectory::FindOwner() {
  ASSIGN_OR_RETURN(const bool is_kept, fs_.Exists(RetryMark()));
  if (is_kept) {
    ASSIGN_OR_RETURN(const std::string uuid, fs_.ReadAll(RetryMark(), 1 << 10));
    if (!uuid.empty() && uuid != uuid_) return Owner::kAnotherJob;
  }
  ASSIGN_OR_RETURN(const std::vector<std::string> runs, ListRuns());
  for (const std::string& run : runs) {
    ASSIGN_OR_RETURN(const bool is_anothers, IsAnotherJobs(run));
    if (is_anothers) return Owner::kAnotherJob;
  }
  return is_kept || !runs.empty() ? Owner::kThisJob : Owner::kUnknown;
}

absl::StatusOr<bool> OutputDirectory::IsAnotherJobs(
    const std::string& run_directory) {
  ASSIGN_OR_RETURN(
      const std::vector<std::string> owners,
      EmptyIfMissing(fs_.List(JoinPath(run_directory, kOwnerDirectory))));
  return !owners.empty() && owners.front() != uuid_;
}

absl::StatusOr<std::vector<std::string>> OutputDirectory::ListRuns() {
  ASSIGN_OR_RETURN(std::vector<std::string> runs,
                   EmptyIfMissing(fs_.List(job_directory_)));
  for (std::string& run : runs) run = JoinPath(job_directory_, run);
  return runs;
}

absl::Status OutputDirectory::Put(const std::string& path,
                                  absl::string_view content) {
  const std::string draft = absl::StrCat(fence_, "/", kTemporary, "-file");
  RETURN_IF_ERROR(fs_.WriteAll(draft, content));
  return fs_.Rename(draft, path);
}

absl::Status OutputDirectory::Discard(const std::string& path) {
  const absl::Status moved = fs_.Rename(
      path, absl::StrCat(fence_, "/", kTemporary, "-", ++discarded_));
  // It may be the fence that is missing.
  return absl::IsNotFound(moved) ? fs_.Stat(fence_).status() : moved;
}

absl::Status OutputDirectory::AdoptPart() {
  const std::string part = PartName(attempt_);
  ASSIGN_OR_RETURN(const FileStatus draft, fs_.Stat(PartDraft()));
  if (draft.length > 0) {
    return Invalid("the command made a file named ", part,
                   ", and also wrote standard output, which gets that name");
  }
  return fs_.Rename(JoinPath(fence_, part), PartDraft());
}

absl::Status OutputDirectory::CommitFiles(
    std::span<const std::string> side_files) {
  for (const std::string& name : side_files) {
    RETURN_IF_ERROR(CheckSideFile(name));
  }
  // If this commit is interrupted, the next attempt needs the list to undo it.
  if (!side_files.empty()) {
    RETURN_IF_ERROR(Put(SideFileList(run_directory_, attempt_),
                        absl::StrJoin(side_files, kNul)));
  }

  std::set<std::string> directories = {path_};
  for (const std::string& name : side_files) {
    std::string parent = ParentOf(PathOf(name));
    if (!directories.contains(parent)) {
      RETURN_IF_ERROR(fs_.MakeDirectoriesVia(fence_, parent));
    }
    while (directories.insert(parent).second) parent = ParentOf(parent);
    const absl::Status moved =
        fs_.RenameWithoutReplacing(JoinPath(fence_, name), PathOf(name));
    RETURN_IF_ERROR(absl::IsAlreadyExists(moved) ? NameIsTaken(name) : moved);
  }
  RETURN_IF_ERROR(fs_.Rename(PartDraft(), PathOf(PartName(attempt_))));
  for (const std::string& directory : directories) {
    RETURN_IF_ERROR(fs_.Sync(directory));
  }
  return absl::OkStatus();
}

absl::Status OutputDirectory::RevokeTask(const AttemptId& attempt,
                                         const std::string& run_directory) {
  RETURN_IF_ERROR(Discard(JoinPath(run_directory, ToString(attempt))));
  RETURN_IF_ERROR(Discard(PathOf(PartName(attempt))));
  return DiscardSideFiles(attempt, run_directory);
}

absl::Status OutputDirectory::RevokeUnknownAttempts() {
  ASSIGN_OR_RETURN(const std::vector<AttemptId> owners,
                   ListSideFileOwners(run_directory_));
  for (const AttemptId& other : owners) {
    if (other.task == attempt_.task && other != attempt_) {
      RETURN_IF_ERROR(RevokeTask(other, run_directory_));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<AttemptId>> OutputDirectory::ListSideFileOwners(
    const std::string& run_directory) {
  ASSIGN_OR_RETURN(const std::vector<std::string> entries,
                   fs_.List(run_directory));
  std::vector<AttemptId> owners;
  for (absl::string_view entry : entries) {
    if (!absl::ConsumeSuffix(&entry, kSideFileListSuffix)) continue;
    if (const auto id = ParseAttemptId(entry)) owners.push_back(*id);
  }
  return owners;
}

absl::Status OutputDirectory::CheckSideFile(const std::string& name) {
  if (name == kSuccessMarker || name.starts_with(std::string(kTemporary)) ||
      PathOf(name) == RetryMark() || IsPartName(name)) {
    return absl::AlreadyExistsError(absl::StrCat(
        "the name ", name, " is reserved in the output; choose another"));
  }
  ASSIGN_OR_RETURN(const bool is_taken, fs_.Exists(PathOf(name)));
  return is_taken ? NameIsTaken(name) : absl::OkStatus();
}

absl::StatusOr<std::vector<std::string>> OutputDirectory::ReadSideFileList(
    const std::string& path) {
  ASSIGN_OR_RETURN(const std::string list,
                   EmptyIfMissing(fs_.ReadAll(path, SIZE_MAX)));
  return std::vector<std::string>(
      absl::StrSplit(list, kNul, absl::SkipEmpty()));
}

// A list holds the files that an attempt meant to move, but another task may
// have taken one of the names first. Every task writes its list before it moves
// a file. So this first finds the files that exist, and then reads the other
// tasks' lists: a file in none of them is this attempt's.
absl::Status OutputDirectory::DiscardSideFiles(
    const AttemptId& attempt, const std::string& run_directory) {
  ASSIGN_OR_RETURN(const std::vector<std::string> listed,
                   ReadSideFileList(SideFileList(run_directory, attempt)));
  std::set<std::string> names;
  std::map<std::string, std::vector<std::string>> listings;
  for (const std::string& name : listed) {
    // Exists would miss a dangling symbolic link.
    const std::string path = PathOf(name);
    const auto [siblings, is_new] = listings.try_emplace(ParentOf(path));
    if (is_new) {
      ASSIGN_OR_RETURN(siblings->second,
                       EmptyIfMissing(fs_.List(siblings->first)));
    }
    if (std::ranges::binary_search(siblings->second, BaseName(path))) {
      names.insert(name);
    }
  }
  if (names.empty()) return absl::OkStatus();

  absl::Status contested;
  ASSIGN_OR_RETURN(const std::vector<AttemptId> owners,
                   ListSideFileOwners(run_directory));
  for (const AttemptId& owner : owners) {
    if (owner.task == attempt.task) continue;
    ASSIGN_OR_RETURN(const std::vector<std::string> others,
                     ReadSideFileList(SideFileList(run_directory, owner)));
    for (const std::string& name : others) {
      if (names.erase(name) > 0) contested = NameIsTaken(name);
    }
  }
  for (const std::string& name : names) RETURN_IF_ERROR(Discard(PathOf(name)));
  return contested;
}

}  // namespace jobtracker
