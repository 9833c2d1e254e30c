#include "worker/commit/directory_committer.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "proto/restore.h"
#include "storage/watched_file_system.h"
#include "worker/commit/part_compression.h"

namespace jobtracker {
namespace {

using Owner = OutputDirectory::Owner;

// A name inside a step's fence.
constexpr absl::string_view kDraft = "draft";

absl::Status OutputExistsError(const std::string& path) {
  return absl::AlreadyExistsError(
      absl::StrCat("the output ", path, " already exists"));
}

bool FollowsRestore(const AttemptId& attempt) {
  return attempt.number >= kFirstAttemptAfterRestore;
}

// Attempts that are being killed may still add files, but not for long: they
// cannot make a directory again that has been removed.
absl::Status RemoveDespiteWriters(FileSystem& fs, const std::string& path) {
  constexpr int kTries = 10;
  absl::Status status = fs.RemoveTree(path);
  for (int i = 1; i < kTries && !status.ok(); ++i) status = fs.RemoveTree(path);
  return status;
}

}  // namespace

DirectoryCommitter::DirectoryCommitter(FileSystem& fs,
                                       std::function<absl::Status()> keep_alive,
                                       const v1::JobSpec& spec,
                                       const v1::Launch& launch,
                                       const AttemptId& attempt,
                                       std::optional<Staging> staging)
    : unwatched_fs_(fs),
      fs_(Watch(fs, std::move(keep_alive))),
      spec_(spec),
      launch_(launch),
      attempt_(attempt),
      output_(*fs_, staging ? staging->path : spec.output(), spec, launch,
              attempt),
      give_back_(staging ? std::move(staging->give_back)
                         : [this](const std::string& taken) {
                             return OkIfMissing(unwatched_fs_.Rename(
                                 JoinPath(taken, kHeldOutput), output_.path()));
                           }) {}

// A later step removes whatever cannot be removed here.
DirectoryCommitter::~DirectoryCommitter() {
  if (!has_fence_ || LeaveSpareFence()) return;
  if (IsMapOrReduce(attempt_.task.type)) {
    unwatched_fs_.RemoveTree(output_.fence()).IgnoreError();
    unwatched_fs_.RemoveIfEmpty(ParentOf(output_.fence()));
  } else {
    RemoveOwnFence().IgnoreError();
  }
}

absl::StatusOr<TaskDestination> DirectoryCommitter::BeginTask(
    SpareDirectories& spare_fences) {
  spare_fences_ = &spare_fences;
  const TaskDestination destination = {task_directory(), output_.PartDraft()};
  if (TakeSpareFence()) return destination;
  const absl::Status made = fs_->MakeDirectory(ParentOf(output_.fence()));
  if (absl::IsNotFound(made)) {
    return OutputMissingError(output_.run_directory());
  }
  // Another tracker's attempt with the same ID may have made the parent.
  if (!absl::IsAlreadyExists(made)) RETURN_IF_ERROR(made);
  has_fence_ = true;
  RETURN_IF_ERROR(fs_->MakeDirectory(output_.fence()));
  // If the output is replaced from now on, the fence goes with it, so checking
  // the owner once is enough.
  ASSIGN_OR_RETURN(const bool is_anothers,
                   output_.IsAnotherJobs(output_.run_directory()));
  if (is_anothers) return OutputMissingError(output_.OwnerMark());
  return destination;
}

absl::Status DirectoryCommitter::PrepareStep() {
  has_fence_ = true;
  if (launch_.kind() == v1::Launch::KIND_JOB_SETUP) return PrepareSetUp();
  const absl::Status made = fs_->MakeDirectory(output_.fence());
  ASSIGN_OR_RETURN(const Owner owner, output_.FindOwner());
  if (owner == Owner::kThisJob) return made;
  // The job may be aborting because neither the output nor a fence can be made.
  if (launch_.kind() == v1::Launch::KIND_JOB_ABORT) return absl::OkStatus();
  return OutputMissingError(output_.run_directory());
}

absl::Status DirectoryCommitter::PrepareTask() {
  ASSIGN_OR_RETURN(sync_part_, fs_->PrepareDraftSync(output_.PartDraft()));
  return absl::OkStatus();
}

absl::Status DirectoryCommitter::Fence(const v1::Commit& grant) {
  // Revoking moves other attempts' files into the task's directory, where they
  // would be taken for its side files. So those are listed first.
  if (IsMapOrReduce(attempt_.task.type)) {
    RETURN_IF_ERROR(GatherSideFiles("", side_files_));
  }
  for (const AttemptId& other : ParseAttemptIds(grant.revoked())) {
    if (IsMapOrReduce(other.task.type)) {
      RETURN_IF_ERROR(output_.RevokeTask(other, output_.run_directory()));
      continue;
    }
    ASSIGN_OR_RETURN(const std::string taken, TakeAwayFence(other));
    RemoveDespiteWriters(*fs_, taken).IgnoreError();
    follows_own_attempt_ |= other.task == attempt_.task;
  }
  return absl::OkStatus();
}

absl::Status DirectoryCommitter::CommitTask() {
  if (std::erase(side_files_, output_.PartName(attempt_)) > 0) {
    RETURN_IF_ERROR(output_.AdoptPart());
  }
  RETURN_IF_ERROR(sync_part_());
  if (FollowsRestore(attempt_)) {
    RETURN_IF_ERROR(output_.RevokeUnknownAttempts());
  }
  RETURN_IF_ERROR(output_.CommitFiles(side_files_));
  has_committed_task_ = true;
  return absl::OkStatus();
}

absl::Status DirectoryCommitter::SetUpJob() {
  ASSIGN_OR_RETURN(const Owner owner, output_.FindOwner());
  bool has_claimed = false;
  if (owner != Owner::kThisJob) {
    ASSIGN_OR_RETURN(has_claimed, ClaimOutput());
  }
  // In the first run, no task has committed yet.
  if (spec_.output_mode() == v1::OUTPUT_MODE_EMPTY_DIRECTORY &&
      (has_claimed || (launch_.run() == 0 && !FollowsRestore(attempt_)))) {
    RETURN_IF_ERROR(CheckWasEmpty());
  }
  if (has_claimed) return absl::OkStatus();

  // An earlier attempt or run made the output. Add what it lacks.
  for (const std::string& path :
       {ParentOf(output_.job_directory()), output_.job_directory(),
        output_.run_directory()}) {
    const absl::Status made = MoveDraftIn(path);
    if (made.ok()) break;
    if (!absl::IsAlreadyExists(made)) return made;
  }
  // The last run's abort may not have got this far.
  RETURN_IF_ERROR(RevokeUnfinishedTasks());
  ASSIGN_OR_RETURN(const std::vector<std::string> runs, output_.ListRuns());
  for (const std::string& run : runs) {
    if (run != output_.run_directory()) RETURN_IF_ERROR(output_.Discard(run));
  }
  if (launch_.run() > 0 && launch_.succeeded_tasks() == 0 &&
      !FollowsRestore(attempt_)) {
    RETURN_IF_ERROR(DiscardEarlierResults());
  }
  return CheckParts();
}

absl::Status DirectoryCommitter::CommitJob() {
  ASSIGN_OR_RETURN(const Owner owner, output_.FindOwner());
  if (owner != Owner::kThisJob) {
    return OutputMissingError(output_.run_directory());
  }
  const std::string marker = output_.PathOf(kSuccessMarker);
  ASSIGN_OR_RETURN(const bool is_marked, fs_->Exists(marker));
  if (is_marked) return absl::OkStatus();

  for (const AttemptId& task : ParseAttemptIds(launch_.revoked())) {
    RETURN_IF_ERROR(output_.RevokeTask(task, output_.run_directory()));
  }
  RETURN_IF_ERROR(CheckParts());
  RETURN_IF_ERROR(output_.Put(marker, ""));
  return fs_->Sync(output_.path());
}

absl::Status DirectoryCommitter::AbortJob() {
  ASSIGN_OR_RETURN(const Owner owner, output_.FindOwner());
  if (owner == Owner::kThisJob) {
    const absl::Status revoked = RevokeUnfinishedTasks();
    if (absl::IsAlreadyExists(revoked)) {
      // A retry must not keep a file that may be a failed task's.
      RETURN_IF_ERROR(output_.Discard(output_.RetryMark()));
    } else {
      RETURN_IF_ERROR(revoked);
      if (launch_.succeeded_tasks() > 0) {
        RETURN_IF_ERROR(output_.Put(output_.RetryMark(), spec_.uuid()));
      }
    }
    RETURN_IF_ERROR(output_.Discard(output_.job_directory()));
  } else if (!follows_own_attempt_) {
    // The output is not this job's, which may be why the job failed.
    return absl::OkStatus();
  }
  // Removing a directory cannot be fenced, so only empty ones are removed, and
  // only while this attempt still has its fence.
  if (!fs_->Stat(output_.fence()).ok()) return absl::OkStatus();
  fs_->RemoveIfEmpty(ParentOf(output_.job_directory()));
  if (spec_.output_mode() != v1::OUTPUT_MODE_EMPTY_DIRECTORY) {
    fs_->RemoveIfEmpty(output_.path());
  }
  return absl::OkStatus();
}

absl::Status DirectoryCommitter::CleanUp() {
  ASSIGN_OR_RETURN(const Owner owner, output_.FindOwner());
  if (owner == Owner::kThisJob) {
    RETURN_IF_ERROR(output_.Discard(output_.RetryMark()));
    RETURN_IF_ERROR(output_.Discard(output_.job_directory()));
  }
  fs_->RemoveIfEmpty(ParentOf(output_.job_directory()));
  RETURN_IF_ERROR(fs_->Sync(output_.path()));
  return RemoveOwnFence();
}

absl::StatusOr<bool> DirectoryCommitter::RecoverCommit() {
  ASSIGN_OR_RETURN(const Owner owner, output_.FindOwner());
  if (owner == Owner::kAnotherJob) return false;
  return fs_->Exists(output_.PathOf(kSuccessMarker));
}

std::string DirectoryCommitter::HeldPath() const {
  return JoinPath(output_.fence(), kHeldOutput);
}

absl::Status DirectoryCommitter::DropOutput() {
  RETURN_IF_ERROR(output_.Discard(HeldPath()));
  RETURN_IF_ERROR(output_.Discard(output_.path()));
  return RemoveOwnFence();
}

// Where `path`, which is OUT or lies in it, is in a set-up's draft of OUT.
std::string DirectoryCommitter::DraftOf(const std::string& path) const {
  return JoinPath(output_.fence(), kDraft) + path.substr(output_.path().size());
}

// A fence is named after the job's UUID, and is made only in that job's output.
// So finding the spare one still there shows whose output this is.
bool DirectoryCommitter::TakeSpareFence() {
  const std::optional<std::string> spare = spare_fences_->Take();
  has_fence_ =
      spare && fs_->Stat(*spare).ok() &&
      fs_->RenameWithoutReplacing(ParentOf(*spare), ParentOf(output_.fence()))
          .ok();
  return has_fence_;
}

// Only a task that was launched ahead is likely to have another after it. Spare
// fences that nobody takes hold up the job's clean-up, which removes them.
bool DirectoryCommitter::LeaveSpareFence() {
  if (!has_committed_task_ || !launch_.is_ahead()) return false;
  const auto left = unwatched_fs_.List(output_.fence());
  if (!left.ok() || !left->empty()) return false;
  spare_fences_->Add(output_.fence());
  return true;
}

absl::Status DirectoryCommitter::PrepareSetUp() {
  const absl::Status made = fs_->MakeDirectories(DraftOf(output_.OwnerMark()));
  if (!absl::IsPermissionDenied(made)) return made;
  return absl::PermissionDeniedError(
      absl::StrCat("to make ", output_.path(),
                   ", the user that tasks run as must be allowed to write in "
                   "its parent: ",
                   made.message()));
}

absl::Status DirectoryCommitter::MoveDraftIn(const std::string& path) {
  return fs_->RenameWithoutReplacing(DraftOf(path), path);
}

// One rename creates the output together with its owner mark. So a second
// attempt can tell it from a directory that existed before, and if two jobs
// want the same output, one fails.
absl::StatusOr<bool> DirectoryCommitter::ClaimOutput() {
  if (launch_.succeeded_tasks() > 0) {
    return absl::NotFoundError(
        absl::StrCat(output_.path(),
                     " is no longer this job's output; submit the job anew"));
  }
  std::string claimed = output_.path();
  absl::Status made = MoveDraftIn(claimed);
  if (absl::IsAlreadyExists(made) &&
      spec_.output_mode() == v1::OUTPUT_MODE_EMPTY_DIRECTORY) {
    // The directory itself stays, with its owner and its permissions.
    RETURN_IF_ERROR(CheckWasEmpty());
    claimed = ParentOf(output_.job_directory());
    made = MoveDraftIn(claimed);
  }
  if (made.ok()) {
    RETURN_IF_ERROR(fs_->Sync(ParentOf(claimed)));
    return true;
  }
  if (!absl::IsAlreadyExists(made)) return made;
  // An older worker, which does not fence steps, may have made it for this job.
  ASSIGN_OR_RETURN(const Owner maker, output_.FindOwner());
  if (maker == Owner::kThisJob) return false;
  return OutputExistsError(output_.path());
}

absl::Status DirectoryCommitter::CheckWasEmpty() {
  ASSIGN_OR_RETURN(std::vector<std::string> names, fs_->List(output_.path()));
  std::erase(names, BaseName(ParentOf(output_.job_directory())));
  return names.empty() ? absl::OkStatus() : OutputExistsError(output_.path());
}

// Any number of attempts may do this at once, since each rename can happen only
// once.
absl::StatusOr<std::string> DirectoryCommitter::TakeAwayFence(
    const AttemptId& step) {
  const std::string fence = output_.FenceOf(step);
  std::string taken = fence + ".old";
  RETURN_IF_ERROR(OkIfMissing(unwatched_fs_.Rename(fence, taken)));
  RETURN_IF_ERROR(give_back_(taken));
  return taken;
}

absl::Status DirectoryCommitter::RemoveOwnFence() {
  ASSIGN_OR_RETURN(const std::string taken, TakeAwayFence(attempt_));
  has_fence_ = false;
  return RemoveDespiteWriters(unwatched_fs_, taken);
}

absl::Status DirectoryCommitter::RevokeUnfinishedTasks() {
  absl::Status contested;
  ASSIGN_OR_RETURN(const std::vector<std::string> runs, output_.ListRuns());
  for (const std::string& run : runs) {
    for (const AttemptId& task : ParseAttemptIds(launch_.revoked())) {
      const absl::Status revoked = output_.RevokeTask(task, run);
      if (!absl::IsAlreadyExists(revoked)) RETURN_IF_ERROR(revoked);
      contested.Update(revoked);
    }
  }
  return contested;
}

absl::Status DirectoryCommitter::DiscardEarlierResults() {
  ASSIGN_OR_RETURN(const std::vector<std::string> names,
                   fs_->List(output_.path()));
  for (const std::string& name : names) {
    const std::string path = output_.PathOf(name);
    if (path != ParentOf(output_.job_directory())) {
      RETURN_IF_ERROR(output_.Discard(path));
    }
  }
  return absl::OkStatus();
}

absl::Status DirectoryCommitter::CheckParts() {
  ASSIGN_OR_RETURN(const std::vector<std::string> names,
                   fs_->List(output_.path()));
  const auto parts = std::ranges::count_if(
      names, [&](const std::string& name) { return output_.IsPartName(name); });
  // A run's lists of side files are removed with it, so a retry cannot undo
  // commits that the tracker does not know of.
  if (parts > launch_.succeeded_tasks() && FollowsRestore(attempt_) &&
      launch_.kind() == v1::Launch::KIND_JOB_SETUP && launch_.run() > 0) {
    return absl::DataLossError(
        absl::StrCat(output_.path(),
                     " has parts that were committed after the tracker's "
                     "backup was taken; submit the job anew"));
  }
  if (parts >= launch_.succeeded_tasks()) return absl::OkStatus();
  return absl::DataLossError(
      absl::StrCat(output_.path(), " has only ", parts, " of the ",
                   launch_.succeeded_tasks(),
                   " part files that tasks committed; submit the job anew"));
}

absl::Status DirectoryCommitter::GatherSideFiles(
    const std::string& prefix, std::vector<std::string>& names) {
  const std::string directory = JoinPath(output_.fence(), prefix);
  ASSIGN_OR_RETURN(const std::vector<std::string> entries,
                   fs_->List(directory));
  for (const std::string& entry : entries) {
    if (JoinPath(directory, entry) == output_.PartDraft()) continue;
    const absl::StatusOr<FileStatus> status =
        fs_->Stat(JoinPath(directory, entry));
    // A symbolic link may dangle.
    RETURN_IF_ERROR(OkIfMissing(status.status()));
    const bool is_real = status.ok() && !status->is_link;
    if (is_real && status->kind == FileStatus::Kind::kDirectory) {
      RETURN_IF_ERROR(GatherSideFiles(absl::StrCat(prefix, entry, "/"), names));
      continue;
    }
    if (is_real && status->length > 0) {
      RETURN_IF_ERROR(fs_->Sync(JoinPath(directory, entry)));
    }
    names.push_back(prefix + entry);
  }
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<CommandCommitter>> MakeDirectoryCommitter(
    const AttemptContext& attempt) {
  ASSIGN_OR_RETURN(FileSystem * fs,
                   attempt.file_systems().For(attempt.spec.output()));
  return std::make_unique<DirectoryCommitter>(
      *fs, attempt.keep_alive(), attempt.spec, attempt.launch, attempt.id);
}

}  // namespace jobtracker
