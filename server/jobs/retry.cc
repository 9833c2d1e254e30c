#include "server/jobs/retry.h"

#include <algorithm>
#include <functional>
#include <set>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "base/status.h"
#include "proto/shipped_names.h"
#include "server/jobs/file_receiver.h"
#include "server/jobs/history.h"
#include "server/jobs/submission.h"
#include "server/store/job_spec.h"
#include "server/store/records.h"
#include "server/store/recovery.h"
#include "server/store/space/job_sizes.h"

namespace jobtracker {
namespace {

using NewFiles = google::protobuf::RepeatedPtrField<v1::ShippedFile>;

absl::Status CheckNewSecrets(const v1::JobSpec& spec,
                             const v1::JobSecrets& secrets,
                             const std::string& caller) {
  const bool are_given = secrets.ByteSizeLong() > 0;
  if (!spec.requirements().has_secrets()) {
    return are_given ? Invalid("the job has no secrets to replace")
                     : absl::OkStatus();
  }
  // Otherwise one user's code would run with another's tokens.
  if (caller != spec.user()) {
    return absl::PermissionDeniedError(
        absl::StrCat("the job needs new delegation tokens, so only ",
                     spec.user(), " can retry it"));
  }
  if (are_given) return CheckJobSecrets(secrets);
  return Invalid(
      "the job's secrets were deleted when it ended, so a retry needs new "
      "ones");
}

absl::Status CannotRetry(const JobId& id, absl::string_view why) {
  return absl::FailedPreconditionError(
      absl::StrCat(ToString(id), " cannot be retried, since ", why));
}

absl::Status CheckCanRunAgain(const JobUsage& usage, const v1::JobSpec& spec) {
  if (spec.own_committer()) {
    return CannotRetry(
        usage.id, "its own code has cleaned up its output; submit it anew");
  }
  if (usage.task_files_deleted) {
    return CannotRetry(usage.id,
                       "its files were deleted to make room in the tracker's "
                       "store; submit it anew");
  }
  return absl::OkStatus();
}

absl::Status CheckPredecessors(Store& store, JobInProgress& job) {
  RETURN_IF_ERROR(NoteStoredPredecessors(store, job));
  const JobLifecycle& next = job.lifecycle();
  if (!next.outcome) return absl::OkStatus();
  return CannotRetry(job.id(), next.failure.substr(0, next.failure.find('\n')));
}

// Puts the files in `spec`, and returns the names under which they are sent.
absl::StatusOr<std::set<std::string>> ReplaceFiles(const NewFiles& files,
                                                   v1::JobSpec& spec) {
  std::set<std::string> names;
  for (const v1::ShippedFile& file : files) {
    RETURN_IF_ERROR(CheckIsShipped(spec, file.name()));
    if (!names.insert(absl::StrCat(kShippedFilePrefix, file.name())).second) {
      return Invalid("two shipped files are named '", file.name(), "'");
    }
    *std::ranges::find(*spec.mutable_files(), file.name(),
                       &v1::ShippedFile::name) = file;
  }
  RETURN_IF_ERROR(CheckJobSpec(spec));
  return names;
}

// Stores them as the job's next revision, which `record` then names.
absl::Status ReceiveNewFiles(TrackerLoop& loop, const Limits& limits,
                             const JobId& id, v1::JobSpec spec,
                             const NewFiles& new_files, const Upload& upload,
                             records::JobRecord& record) {
  ASSIGN_OR_RETURN(std::set<std::string> names, ReplaceFiles(new_files, spec));
  FileReceiver files(loop, limits, id, spec, records::FilesOf(record));
  RETURN_IF_ERROR(files.Receive(upload, std::move(names)).status());
  RETURN_IF_ERROR(files.Finish(spec, /*tasks=*/0));
  for (const auto& [name, revision] : files.files().by_name) {
    (*record.mutable_file_revisions())[name] = revision;
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status RetryJob(TrackerLoop& loop, const Limits& limits, const JobId& id,
                      const v1::RetryJobWithFilesRequest& request,
                      const std::string& caller, const Upload& upload) {
  const v1::RetryJobRequest& retry = request.retry();
  LeaderStore& store = loop.store();
  // Keeps the job from being retried twice, or deleted while it is retried.
  const auto job_lock = store.ledger().LockJob(id);
  // An earlier call may have begun a run that is not stored yet.
  ASSIGN_OR_RETURN(const bool is_active, loop.IsActive(id));
  if (is_active) {
    RETURN_IF_ERROR(
        loop.Await<Done>(std::mem_fn(&Tracker::AwaitStored)).status());
  }
  ASSIGN_OR_RETURN(records::JobRecord record, FindJobRecord(store, id));
  if (record.summary().run() > retry.run()) return absl::OkStatus();
  const auto state = static_cast<JobState>(record.summary().state());
  if (state != JobState::kFailed && state != JobState::kKilled) {
    return absl::FailedPreconditionError(absl::StrCat(
        ToString(id),
        state == JobState::kSucceeded ? " succeeded" : " has not ended",
        "; only a failed or killed job can be retried"));
  }
  ASSIGN_OR_RETURN(const v1::JobSpec spec,
                   LoadJobSpec(store, id, records::FilesOf(record)));
  RETURN_IF_ERROR(CheckCanRunAgain(store.ledger().Find(id), spec));
  RETURN_IF_ERROR(CheckNewSecrets(spec, retry.secrets(), caller));

  // If the job does not start after all, it needs no room.
  const absl::Cleanup free_room = [&] {
    store.ledger().Update(id, [](JobUsage& now) {
      if (now.state == JobUsage::State::kEnded) now.reserved_bytes = 0;
    });
  };
  if (!request.files().empty()) {
    RETURN_IF_ERROR(ReceiveNewFiles(loop, limits, id, spec, request.files(),
                                    upload, record));
  }
  record.mutable_summary()->set_retried_with(retry.retried_with());
  ASSIGN_OR_RETURN(const NextRun next_run,
                   loop.Ask<NextRun>([&id](const Tracker& tracker) {
                     return tracker.NextRunOf(id);
                   }));
  ASSIGN_OR_RETURN(std::unique_ptr<JobInProgress> job,
                   LoadJobAtLowPriority(store, id, record, next_run));
  RETURN_IF_ERROR(CheckPredecessors(store, *job));
  RETURN_IF_ERROR(loop.CheckQuota(spec.user(), job->size(), limits));
  RETURN_IF_ERROR(
      loop.space().Reserve({.job = id,
                            .user = spec.user(),
                            .size = store.ledger().Find(id).stored() +
                                    job->size() * kBytesReservedPerTask,
                            .is_whole_size = true}));
  return loop.AddJob(std::move(job), retry.secrets(), limits);
}

}  // namespace jobtracker
