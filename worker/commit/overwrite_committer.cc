#include "worker/commit/overwrite_committer.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/strip.h"
#include "base/secrets.h"
#include "base/status.h"
#include "storage/existing_output.h"

namespace jobtracker {
namespace {

// The name of the old output in a fence, where it cannot be exchanged.
constexpr absl::string_view kReplaced = "replaced";

}  // namespace

OverwriteCommitter::OverwriteCommitter(FileSystem& fs,
                                       std::function<absl::Status()> keep_alive,
                                       const v1::JobSpec& spec,
                                       const v1::Launch& launch,
                                       const AttemptId& attempt)
    : unwatched_fs_(fs),
      spec_(spec),
      launch_(launch),
      attempt_(attempt),
      out_(absl::StripSuffix(spec.output(), "/")),
      staging_(fs, std::move(keep_alive), spec, launch, attempt,
               DirectoryCommitter::Staging{
                   NewPath(),
                   std::bind_front(&OverwriteCommitter::GiveBack, this)}) {}

absl::Status OverwriteCommitter::SetUpJob() {
  RETURN_IF_ERROR(CheckMayOverwrite(staging_.fs(), out_).status());
  if (launch_.run() > 0) {
    ASSIGN_OR_RETURN(const std::optional<int64_t> completed, CompletionTime());
    if (completed > launch_.job_submit_time_ms()) {
      return absl::AlreadyExistsError(absl::StrCat(
          out_,
          " was written after this job was submitted, and a retry would put "
          "older results in its place; submit the job anew"));
    }
  }
  return staging_.SetUpJob();
}

absl::Status OverwriteCommitter::CommitJob() {
  RETURN_IF_ERROR(staging_.CommitJob());
  RETURN_IF_ERROR(staging_.HoldOutput());
  if (const absl::Status replaced = Replace(); !replaced.ok()) {
    return WithMessage(replaced,
                       absl::StrCat(replaced.message(),
                                    "\nthe new output is kept in ", NewPath()));
  }
  return staging_.fs().Sync(ParentOf(out_));
}

// After a commit that broke off there is nothing to undo, and NEW must stay
// even if it has no parts.
absl::Status OverwriteCommitter::AbortJob() {
  return commit_was_tried_ ? absl::OkStatus() : staging_.AbortJob();
}

absl::Status OverwriteCommitter::CleanUp() {
  FileSystem& fs = staging_.fs();
  OutputDirectory output(fs, out_, spec_, launch_, attempt_);
  ASSIGN_OR_RETURN(const bool has_marks, IsThisJobs(fs, out_));
  if (has_marks) {
    RETURN_IF_ERROR(staging_.output().Discard(output.RetryMark()));
    RETURN_IF_ERROR(staging_.output().Discard(output.job_directory()));
  }
  fs.RemoveIfEmpty(ParentOf(output.job_directory()));
  // They may be another user's, or on node://, where a job reaches only its
  // own.
  DiscardFailedOverwrites().IgnoreError();
  return staging_.RemoveOwnFence();
}

absl::StatusOr<bool> OverwriteCommitter::RecoverCommit() {
  commit_was_tried_ = true;
  ASSIGN_OR_RETURN(const bool is_staged, staging_.fs().Exists(NewPath()));
  if (is_staged) return false;
  ASSIGN_OR_RETURN(const std::optional<int64_t> completed, CompletionTime());
  // Someone may have removed NEW by hand, and then OUT is still the old output.
  bool is_committed = completed >= launch_.job_submit_time_ms();
  if (completed && !is_committed) {
    // The file system's clock may be behind the tracker's.
    ASSIGN_OR_RETURN(is_committed, IsThisJobs(staging_.fs(), out_));
  }
  // Without its fence, this attempt cannot tell: a later one may hold NEW.
  RETURN_IF_ERROR(staging_.fs().Stat(staging_.output().fence()).status());
  return is_committed;
}

absl::StatusOr<std::optional<int64_t>> OverwriteCommitter::CompletionTime() {
  const absl::StatusOr<FileStatus> marker =
      staging_.fs().Stat(JoinPath(out_, kSuccessMarker));
  if (absl::IsNotFound(marker.status())) return std::nullopt;
  RETURN_IF_ERROR(marker.status());
  return marker->modified_time_ns == 0 ? launch_.job_submit_time_ms()
                                       : marker->modified_time_ns / 1'000'000;
}

absl::StatusOr<bool> OverwriteCommitter::IsThisJobs(
    FileSystem& fs, const std::string& directory) const {
  const absl::StatusOr<OutputDirectory::Owner> owner =
      OutputDirectory(fs, directory, spec_, launch_, attempt_).FindOwner();
  // This job can read its own marks.
  if (absl::IsPermissionDenied(owner.status())) return false;
  RETURN_IF_ERROR(owner.status());
  return *owner == OutputDirectory::Owner::kThisJob;
}

// OUT's own name may be as long as a name can be.
std::string OverwriteCommitter::NewPrefix() const {
  return absl::StrCat(
      ".overwrite-",
      absl::BytesToHexString(Sha256(BaseName(out_)).substr(0, 8)), "-");
}

std::string OverwriteCommitter::NewPath() const {
  return JoinPath(ParentOf(out_),
                  absl::StrCat(NewPrefix(), ToString(attempt_.task.job), "-",
                               spec_.uuid()));
}

absl::Status OverwriteCommitter::Replace() {
  FileSystem& fs = staging_.fs();
  const std::string held = staging_.HeldPath();
  ASSIGN_OR_RETURN(const ExistingOutput existing, CheckMayOverwrite(fs, out_));
  if (existing != ExistingOutput::kNothing) {
    absl::Status exchanged = fs.Exchange(held, out_);
    if (!absl::IsUnimplemented(exchanged)) return exchanged;
    RETURN_IF_ERROR(
        fs.Rename(out_, JoinPath(staging_.output().fence(), kReplaced)));
  }
  absl::Status moved = fs.RenameWithoutReplacing(held, out_);
  // Another job has just made OUT. The next attempt looks at that.
  return absl::IsAlreadyExists(moved) ? absl::AbortedError(moved.message())
                                      : moved;
}

absl::Status OverwriteCommitter::GiveBack(
    const std::string& taken_fence) const {
  const std::string held =
      JoinPath(taken_fence, DirectoryCommitter::kHeldOutput);
  // After an exchange, it is the old output that has this name.
  ASSIGN_OR_RETURN(const bool is_new, IsThisJobs(unwatched_fs_, held));
  if (!is_new) return absl::OkStatus();
  // The old output goes back first, since only NEW shows that it must.
  const absl::Status restored = unwatched_fs_.RenameWithoutReplacing(
      JoinPath(taken_fence, kReplaced), out_);
  if (!absl::IsAlreadyExists(restored)) RETURN_IF_ERROR(OkIfMissing(restored));
  return OkIfMissing(unwatched_fs_.Rename(held, NewPath()));
}

// Such a job can no longer be retried, since its results are older than OUT.
absl::Status OverwriteCommitter::DiscardFailedOverwrites() {
  FileSystem& fs = staging_.fs();
  ASSIGN_OR_RETURN(const std::vector<std::string> siblings,
                   fs.List(ParentOf(out_)));
  const std::string prefix = NewPrefix();
  for (const std::string& name : siblings) {
    if (!name.starts_with(prefix)) continue;
    const std::string path = JoinPath(ParentOf(out_), name);
    ASSIGN_OR_RETURN(const bool is_in_use,
                     fs.Exists(JoinPath(path, "_temporary")));
    if (!is_in_use) RETURN_IF_ERROR(staging_.output().Discard(path));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<CommandCommitter>> MakeOverwriteCommitter(
    const AttemptContext& attempt) {
  if (attempt.spec.output_mode() != v1::OUTPUT_MODE_OVERWRITE) return nullptr;
  ASSIGN_OR_RETURN(FileSystem * fs,
                   attempt.file_systems().For(attempt.spec.output()));
  return std::make_unique<OverwriteCommitter>(
      *fs, attempt.keep_alive(), attempt.spec, attempt.launch, attempt.id);
}

}  // namespace jobtracker
