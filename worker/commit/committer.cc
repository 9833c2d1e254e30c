#include "worker/commit/committer.h"

#include <utility>

#include "absl/strings/cord.h"
#include "absl/strings/str_cat.h"
#include "base/limits.h"
#include "base/status.h"
#include "base/text.h"

namespace jobtracker {
namespace {

constexpr const char* kOutputMissingPayload = "jobtracker/output-missing";

absl::Status CommitWhenGranted(Committer& committer, CommitChannel& channel) {
  RETURN_IF_ERROR(committer.PrepareTask());
  ASSIGN_OR_RETURN(const v1::Commit grant, channel.AwaitGrant({}));
  RETURN_IF_ERROR(committer.Fence(grant));
  return committer.CommitTask();
}

absl::StatusOr<v1::Commit> PrepareAndAwaitGrant(const v1::Launch& launch,
                                                Committer& committer,
                                                CommitChannel& channel) {
  // A missing output is reported, and is not yet a failure: an earlier attempt
  // may have committed it and cleaned up, which only the tracker can know.
  const absl::Status prepared = committer.PrepareStep();
  if (!IsOutputMissing(prepared)) RETURN_IF_ERROR(prepared);
  if (!launch.step_needs_grant()) return v1::Commit();
  v1::AttemptReport pending;
  pending.set_output_missing(!prepared.ok());
  pending.set_message(ToValidUtf8(prepared.message()));
  return channel.AwaitGrant(std::move(pending));
}

// Returns whether the job's output is committed.
absl::StatusOr<bool> ChangeOutput(const v1::Launch& launch,
                                  const v1::Commit& grant, Committer& committer,
                                  v1::AttemptReport& result) {
  if (launch.kind() == v1::Launch::KIND_JOB_SETUP) {
    RETURN_IF_ERROR(committer.SetUpJob());
    return false;
  }
  // A job with no UUID is from release 0.1, which kept no record of a commit
  // that had begun.
  if (grant.job_commit_was_tried() ||
      (launch.job_uuid().empty() &&
       launch.kind() == v1::Launch::KIND_JOB_COMMIT)) {
    ASSIGN_OR_RETURN(const bool is_committed, committer.RecoverCommit());
    if (is_committed) return true;
  }
  if (launch.kind() == v1::Launch::KIND_JOB_ABORT) {
    RETURN_IF_ERROR(committer.AbortJob());
    return false;
  }
  if (!committer.IsRepeatable()) {
    result.set_failure_is_permanent(true);
    if (grant.job_commit_was_tried()) {
      return absl::AbortedError(
          "an earlier attempt broke off, and the job's committer says that its "
          "commit cannot be repeated; the output may be partial");
    }
  }
  RETURN_IF_ERROR(committer.CommitJob());
  return true;
}

absl::Status RunStep(const v1::Launch& launch, Committer& committer,
                     CommitChannel& channel, v1::AttemptReport& result) {
  ASSIGN_OR_RETURN(const v1::Commit grant,
                   PrepareAndAwaitGrant(launch, committer, channel));
  RETURN_IF_ERROR(committer.Fence(grant));
  ASSIGN_OR_RETURN(const bool is_committed,
                   ChangeOutput(launch, grant, committer, result));
  if (!is_committed) return absl::OkStatus();

  // The job has succeeded, even if the clean-up fails.
  result.set_job_committed(true);
  channel.MarkJobCommitted();
  if (const absl::Status cleaned = committer.CleanUp(); !cleaned.ok()) {
    result.set_message(ToValidUtf8(
        absl::StrCat("the output is committed, but temporary files are left: ",
                     cleaned.message())
            .substr(0, kMaxMessageTextBytes)));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status RunCommit(const v1::Launch& launch, Committer& committer,
                       CommitChannel& channel, v1::AttemptReport& result) {
  switch (launch.kind()) {
    case v1::Launch::KIND_MAP:
    case v1::Launch::KIND_REDUCE:
      return Annotate("cannot commit its output",
                      CommitWhenGranted(committer, channel));
    case v1::Launch::KIND_JOB_SETUP:
    case v1::Launch::KIND_JOB_COMMIT:
    case v1::Launch::KIND_JOB_ABORT: {
      absl::Status status = RunStep(launch, committer, channel, result);
      if (absl::IsAlreadyExists(status) || absl::IsDataLoss(status)) {
        result.set_failure_is_permanent(true);
      }
      return status;
    }
    default:
      return Invalid("this worker is too old for this kind of task");
  }
}

absl::Status OutputMissingError(const std::string& path) {
  absl::Status status = absl::NotFoundError(absl::StrCat(
      path,
      " is missing; was the output removed or replaced, or is it on a "
      "disk that this worker does not share?"));
  status.SetPayload(kOutputMissingPayload, absl::Cord());
  return status;
}

bool IsOutputMissing(const absl::Status& status) {
  return status.GetPayload(kOutputMissingPayload).has_value();
}

std::vector<AttemptId> ParseAttemptIds(
    const google::protobuf::RepeatedPtrField<std::string>& texts) {
  std::vector<AttemptId> ids;
  for (const std::string& text : texts) {
    if (const auto id = ParseAttemptId(text)) ids.push_back(*id);
  }
  return ids;
}

}  // namespace jobtracker
