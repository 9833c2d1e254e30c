#include "worker/output_committer.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/status.h"

namespace jobtracker {
namespace {

constexpr absl::string_view kSuccessMarker = "_SUCCESS";
constexpr absl::string_view kNul("\0", 1);

absl::Status OkIfMissing(const absl::Status& status) {
  return absl::IsNotFound(status) ? absl::OkStatus() : status;
}

std::string ParentOf(const std::string& path) {
  return path.substr(0, path.rfind('/') + 1);
}

}  // namespace

OutputCommitter::OutputCommitter(FileSystem& fs, Target target,
                                 const AttemptId& attempt)
    : fs_(fs),
      target_(std::move(target)),
      attempt_(attempt),
      temporary_(InOutput("_temporary")),
      retry_mark_(InOutput("." + ToString(attempt.task.job))),
      job_directory_(JoinPath(temporary_, ToString(attempt.task.job))),
      run_directory_(JoinPath(job_directory_, absl::StrCat(target_.run))),
      attempt_directory_(JoinPath(run_directory_, ToString(attempt))) {}

absl::Status OutputCommitter::SetUpJob(int succeeded_tasks) {
  ASSIGN_OR_RETURN(const bool is_in_use, fs_.Exists(job_directory_));
  ASSIGN_OR_RETURN(const bool is_kept, fs_.Exists(retry_mark_));
  if (!is_in_use && !is_kept) {
    if (succeeded_tasks == 0) return CreateOutput();
    return absl::DataLossError(
        absl::StrCat(target_.output,
                     " is no longer this job's output; submit the job anew"));
  }

  // An earlier attempt or run made the output.
  RETURN_IF_ERROR(CheckParts(succeeded_tasks));
  for (int run = 0; run < target_.run; ++run) {
    RETURN_IF_ERROR(
        RemoveDespiteWriters(JoinPath(job_directory_, absl::StrCat(run))));
  }
  RETURN_IF_ERROR(fs_.MakeDirectories(run_directory_));
  // This attempt may have slept through the whole job.
  ASSIGN_OR_RETURN(const bool done, fs_.Exists(InOutput(kSuccessMarker)));
  return done ? RemoveTraces() : absl::OkStatus();
}

absl::Status OutputCommitter::CommitJob(int succeeded_tasks,
                                        std::span<const AttemptId> revoked) {
  // Without a licence, OUT is committed already, or is another job's by now.
  const absl::Status licence = BeginAttempt();
  if (licence.ok()) {
    for (const AttemptId& attempt : revoked) RETURN_IF_ERROR(Revoke(attempt));
    RETURN_IF_ERROR(CheckParts(succeeded_tasks));
    const std::string marker = JoinPath(attempt_directory_, kSuccessMarker);
    RETURN_IF_ERROR(fs_.WriteAll(marker, ""));
    RETURN_IF_ERROR(fs_.Rename(marker, InOutput(kSuccessMarker)));
  } else if (!fs_.Exists(InOutput(kSuccessMarker)).value_or(false)) {
    return licence;
  }
  RETURN_IF_ERROR(RemoveTraces());
  return fs_.Sync(target_.output);
}

absl::Status OutputCommitter::AbortJob(int succeeded_tasks,
                                       std::span<const AttemptId> revoked) {
  // The output may be someone else's, which is why the job failed.
  if (!fs_.Exists(run_directory_).value_or(false)) return absl::OkStatus();
  if (!revoked.empty()) RETURN_IF_ERROR(BeginAttempt());
  for (const AttemptId& attempt : revoked) RETURN_IF_ERROR(Revoke(attempt));
  if (succeeded_tasks > 0) RETURN_IF_ERROR(fs_.WriteAll(retry_mark_, ""));
  RETURN_IF_ERROR(RemoveDespiteWriters(run_directory_));
  for (const std::string& path : {job_directory_, temporary_, target_.output}) {
    fs_.RemoveIfEmpty(path);
  }
  return absl::OkStatus();
}

absl::Status OutputCommitter::BeginAttempt() {
  absl::Status made = fs_.MakeDirectory(attempt_directory_);
  if (!absl::IsNotFound(made)) return made;
  if (fs_.Exists(InOutput(kSuccessMarker)).value_or(false)) {
    return absl::AlreadyExistsError(
        absl::StrCat(target_.output, " has been committed already"));
  }
  return absl::NotFoundError(
      absl::StrCat(run_directory_,
                   " is missing; was the output removed, or is it on a "
                   "disk that this worker does not share?"));
}

absl::StatusOr<std::unique_ptr<OutputStream>> OutputCommitter::BeginTask() {
  RETURN_IF_ERROR(BeginAttempt());
  return fs_.Create(JoinPath(attempt_directory_, PartName(attempt_)));
}

absl::Status OutputCommitter::CommitTask(std::span<const AttemptId> revoked) {
  std::vector<std::string> side_files;
  RETURN_IF_ERROR(GatherFiles("", side_files));
  std::erase(side_files, PartName(attempt_));
  for (const AttemptId& other : revoked) RETURN_IF_ERROR(Revoke(other));

  for (const std::string& name : side_files)
    RETURN_IF_ERROR(CheckSideFile(name));

  // Should this commit break off, the next one must be able to undo it.
  if (!side_files.empty()) {
    RETURN_IF_ERROR(
        fs_.WriteAll(SideFileList(attempt_), absl::StrJoin(side_files, kNul)));
  }
  side_files.push_back(PartName(attempt_));
  for (const std::string& name : side_files) {
    if (absl::StrContains(name, '/')) {
      RETURN_IF_ERROR(fs_.MakeDirectories(ParentOf(InOutput(name))));
    }
    RETURN_IF_ERROR(
        fs_.Rename(JoinPath(attempt_directory_, name), InOutput(name)));
  }
  DiscardTask();
  return fs_.Sync(target_.output);
}

void OutputCommitter::DiscardTask() {
  // What is left goes with the job's last step.
  fs_.RemoveTree(attempt_directory_).IgnoreError();
}

// All of a job's names are equally long, so that they sort in task order.
std::string OutputCommitter::PartName(const AttemptId& attempt) const {
  const auto digits = static_cast<int>(absl::StrCat(target_.parts - 1).size());
  return absl::StrFormat("part-%0*d", std::max(digits, 5), attempt.task.index);
}

std::string OutputCommitter::InOutput(absl::string_view name) const {
  return JoinPath(target_.output, name);
}

std::string OutputCommitter::SideFileList(const AttemptId& attempt) const {
  return JoinPath(run_directory_, ToString(attempt) + ".files");
}

// The output appears together with the mark of whose it is. So a second attempt
// can tell it from a directory that was there before, and of two jobs that want
// it, one fails.
absl::Status OutputCommitter::CreateOutput() {
  ASSIGN_OR_RETURN(const bool exists, fs_.Exists(target_.output));
  if (!exists) {
    const std::string draft =
        absl::StrCat(ParentOf(target_.output), ".", ToString(attempt_));
    const absl::Status made = fs_.MakeDirectories(
        draft + run_directory_.substr(target_.output.size()));
    if (absl::IsPermissionDenied(made)) {
      return absl::PermissionDeniedError(
          absl::StrCat("to make ", target_.output,
                       ", the user that tasks run as must be allowed to write "
                       "in its parent: ",
                       made.message()));
    }
    RETURN_IF_ERROR(made);
    const absl::Status renamed = fs_.Rename(draft, target_.output);
    if (renamed.ok()) return renamed;
    RETURN_IF_ERROR(fs_.RemoveTree(draft));
    if (!fs_.Exists(target_.output).value_or(false)) return renamed;
  }
  ASSIGN_OR_RETURN(const bool is_ours, fs_.Exists(run_directory_));
  if (is_ours) return absl::OkStatus();
  return absl::AlreadyExistsError(
      absl::StrCat("the output ", target_.output, " already exists"));
}

absl::Status OutputCommitter::CheckParts(int succeeded_tasks) {
  ASSIGN_OR_RETURN(const std::vector<std::string> names,
                   fs_.List(target_.output));
  const auto parts = std::ranges::count_if(
      names, [](const std::string& name) { return name.starts_with("part-"); });
  if (parts >= succeeded_tasks) return absl::OkStatus();
  return absl::DataLossError(absl::StrCat(
      target_.output, " has only ", parts, " of the ", succeeded_tasks,
      " part files that tasks committed; submit the job anew"));
}

absl::Status OutputCommitter::GatherFiles(const std::string& prefix,
                                          std::vector<std::string>& names) {
  const std::string directory = JoinPath(attempt_directory_, prefix);
  ASSIGN_OR_RETURN(const std::vector<std::string> entries, fs_.List(directory));
  for (const std::string& entry : entries) {
    const absl::StatusOr<FileStatus> status =
        fs_.Stat(JoinPath(directory, entry));
    const bool is_real = status.ok() && !status->is_link;
    if (is_real && status->kind == FileStatus::Kind::kDirectory) {
      RETURN_IF_ERROR(GatherFiles(absl::StrCat(prefix, entry, "/"), names));
      continue;
    }
    if (is_real && status->length > 0 && prefix + entry != PartName(attempt_)) {
      RETURN_IF_ERROR(fs_.Sync(JoinPath(directory, entry)));
    }
    names.push_back(prefix + entry);
  }
  return absl::OkStatus();
}

// Takes away the attempt's licence, and then whatever it had committed.
absl::Status OutputCommitter::Revoke(const AttemptId& attempt) {
  const auto discard = [this](const std::string& path) {
    return OkIfMissing(fs_.Rename(
        path,
        JoinPath(attempt_directory_, absl::StrCat("_old", ++discarded_))));
  };
  RETURN_IF_ERROR(discard(JoinPath(run_directory_, ToString(attempt))));
  const absl::StatusOr<std::string> list =
      fs_.ReadAll(SideFileList(attempt), SIZE_MAX);
  RETURN_IF_ERROR(OkIfMissing(list.status()));
  const std::string side_files = list.value_or("");
  for (const absl::string_view name :
       absl::StrSplit(side_files, kNul, absl::SkipEmpty())) {
    RETURN_IF_ERROR(discard(InOutput(name)));
  }
  return discard(InOutput(PartName(attempt)));
}

absl::Status OutputCommitter::CheckSideFile(const std::string& name) {
  ASSIGN_OR_RETURN(const bool is_taken, fs_.Exists(InOutput(name)));
  const bool is_reserved =
      name == kSuccessMarker || name.starts_with("_temporary") ||
      (name.starts_with("part-") && name.size() == PartName(attempt_).size());
  if (!is_taken && !is_reserved) return absl::OkStatus();
  return absl::AlreadyExistsError(
      absl::StrCat("the name ", name,
                   " is taken in the output; give each task's files names of "
                   "their own, such as with $mapreduce_task_partition"));
}

absl::Status OutputCommitter::RemoveTraces() {
  RETURN_IF_ERROR(fs_.RemoveTree(retry_mark_));
  RETURN_IF_ERROR(RemoveDespiteWriters(job_directory_));
  fs_.RemoveIfEmpty(temporary_);
  return absl::OkStatus();
}

// Attempts that are being killed may still add files, but not for long: they
// cannot make a directory again that has been removed.
absl::Status OutputCommitter::RemoveDespiteWriters(const std::string& path) {
  constexpr int kTries = 10;
  absl::Status status = fs_.RemoveTree(path);
  for (int i = 1; i < kTries && !status.ok(); ++i)
    status = fs_.RemoveTree(path);
  return status;
}

}  // namespace jobtracker
