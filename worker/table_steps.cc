#include "worker/table_steps.h"

#include <string>

#include "base/status.h"
#include "catalog/publisher.h"

namespace jobtracker {

absl::Status RunTableStep(const Assignment& step, FileSystem& fs,
                          OutputCommitter& scratch) {
  const v1::Launch& launch = step.launch;
  const std::string& directory = step.spec.output();
  const auto open = [&step] {
    return Publisher::Open(step.spec.command().output_table(),
                           step.job.file_systems());
  };
  ASSIGN_OR_RETURN(const bool is_complete,
                   fs.Exists(JoinPath(directory, "_SUCCESS")));

  if (launch.kind() == v1::Launch::KIND_JOB_SETUP) {
    return is_complete ? absl::OkStatus()
                       : scratch.SetUpJob(launch.succeeded_tasks());
  }
  if (launch.kind() == v1::Launch::KIND_JOB_ABORT) {
    if (!is_complete) {
      RETURN_IF_ERROR(scratch.AbortJob(0, {}));
      return fs.RemoveTree(directory);
    }
    // Only the commit failed, so the files are kept for a retry.
    ASSIGN_OR_RETURN(Publisher publisher, open());
    return publisher.Withdraw();
  }
  const absl::Status gathered = scratch.CommitJob(
      launch.succeeded_tasks(), ParseAttemptIds(launch.revoked()));
  ASSIGN_OR_RETURN(Publisher publisher, open());
  if (gathered.ok()) return publisher.Publish();
  // An earlier attempt may have got as far as removing the directory.
  ASSIGN_OR_RETURN(const bool is_done, absl::IsNotFound(gathered)
                                           ? publisher.WasPublished()
                                           : false);
  return is_done ? fs.RemoveTree(directory) : gathered;
}

}  // namespace jobtracker
