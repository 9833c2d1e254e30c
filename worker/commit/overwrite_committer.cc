#include "worker/commit/overwrite_committer.h"

#include <algorithm>
#include <memory>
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
  ASSIGN_OR_RETURN(const ExistingOutput existing,
                   FindExistingOutput(staging_.fs(), out_));
  RETURN_IF_ERROR(CheckMayOverwrite(existing, out_));
  return staging_.SetUpJob();
}

absl::Status OverwriteCommitter::CommitJob() {
  RETURN_IF_ERROR(staging_.CommitJob());
  RETURN_IF_ERROR(staging_.HoldOutput());
  RETURN_IF_ERROR(Replace());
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
  ASSIGN_OR_RETURN(const OutputDirectory::Owner owner, output.FindOwner());
  if (owner == OutputDirectory::Owner::kThisJob) {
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
  ASSIGN_OR_RETURN(const bool is_marked,
                   staging_.fs().Exists(JoinPath(out_, kSuccessMarker)));
  // Otherwise a later attempt may be holding NEW.
  RETURN_IF_ERROR(staging_.fs().Stat(staging_.output().fence()).status());
  return is_marked;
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
  ASSIGN_OR_RETURN(const ExistingOutput existing, FindExistingOutput(fs, out_));
  RETURN_IF_ERROR(CheckMayOverwrite(existing, out_));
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
  ASSIGN_OR_RETURN(
      const OutputDirectory::Owner owner,
      OutputDirectory(unwatched_fs_, held, spec_, launch_, attempt_)
          .FindOwner());
  if (owner != OutputDirectory::Owner::kThisJob) return absl::OkStatus();
  // The old output goes back first, since only NEW shows that it must.
  const absl::Status restored = unwatched_fs_.RenameWithoutReplacing(
      JoinPath(taken_fence, kReplaced), out_);
  if (!absl::IsAlreadyExists(restored)) RETURN_IF_ERROR(OkIfMissing(restored));
  return OkIfMissing(unwatched_fs_.Rename(held, NewPath()));
}

// A retry of such a job would replace this output with an older one.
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
