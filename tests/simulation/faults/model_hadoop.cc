#include "tests/simulation/faults/model_hadoop.h"

#include "base/status.h"

namespace jobtracker::faults {

ModelHadoopCommitter::ModelHadoopCommitter(World& world, FileSystem& fs,
                                           ModelJob& job,
                                           const v1::Launch& launch,
                                           const AttemptId& attempt)
    : world_(world),
      fs_(fs),
      job_(job),
      launch_(launch),
      attempt_(attempt),
      pending_(job.directory + "/_temporary/0") {}

absl::StatusOr<std::string> ModelHadoopCommitter::MakeTaskDirectory() {
  RETURN_IF_ERROR(fs_.MakeDirectories(DirectoryOf(attempt_)));
  return DirectoryOf(attempt_);
}

absl::Status ModelHadoopCommitter::PrepareStep() {
  if (launch_.kind() != v1::Launch::KIND_JOB_COMMIT) return absl::OkStatus();
  ASSIGN_OR_RETURN(const bool exists, fs_.Exists(pending_));
  return exists ? absl::OkStatus() : OutputMissingError(pending_);
}

absl::Status ModelHadoopCommitter::Fence(const v1::Commit& grant) {
  if (!IsMapOrReduce(attempt_.task.type)) return absl::OkStatus();
  for (const AttemptId& other : ParseAttemptIds(grant.revoked())) {
    RETURN_IF_ERROR(fs_.RemoveTree(DirectoryOf(other)));
  }
  return absl::OkStatus();
}

absl::Status ModelHadoopCommitter::CommitTask() {
  return Replace(DirectoryOf(attempt_),
                 JoinPath(pending_, ToString(attempt_.task)));
}

absl::Status ModelHadoopCommitter::CommitJob() {
  world_.Require(++job_.commits_begun == 1 || job_.commit_is_repeatable,
                 "output: a commit that cannot be repeated is");
  absl::StatusOr<std::vector<std::string>> tasks = fs_.List(pending_);
  if (absl::IsNotFound(tasks.status()) && job_.commit_is_repeatable) {
    tasks.emplace();
  }
  RETURN_IF_ERROR(tasks.status());
  for (const std::string& task : *tasks) {
    if (task == "_temporary") continue;
    const std::string committed = JoinPath(pending_, task);
    ASSIGN_OR_RETURN(const std::vector<std::string> names, fs_.List(committed));
    for (const std::string& name : names) {
      RETURN_IF_ERROR(
          Replace(JoinPath(committed, name), JoinPath(job_.directory, name)));
    }
  }
  RETURN_IF_ERROR(fs_.RemoveTree(ParentOf(pending_)));
  return fs_.WriteAll(job_.directory + "/_SUCCESS", "");
}

absl::StatusOr<bool> ModelHadoopCommitter::RecoverCommit() {
  return fs_.Exists(job_.directory + "/_SUCCESS");
}

bool ModelHadoopCommitter::IsRepeatable() const {
  return job_.commit_is_repeatable ||
         world_.sabotage == Sabotage::kRepeatedCommit;
}

std::string ModelHadoopCommitter::DirectoryOf(const AttemptId& attempt) const {
  return absl::StrCat(pending_, "/_temporary/", ToString(attempt));
}

absl::Status ModelHadoopCommitter::Replace(const std::string& from,
                                           const std::string& to) {
  RETURN_IF_ERROR(fs_.RemoveTree(to));
  return fs_.Rename(from, to);
}

}  // namespace jobtracker::faults
