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
    // With a step's four attempts, this outlasts a restart of the metastore.
    constexpr Duration kPatience = std::chrono::seconds(30);
    return Publisher::Open(step.spec.command().output_table(),
                           step.job.file_systems(), kPatience);
  };
  // An earlier attempt may have got as far as removing the directory.
  const auto unless_published =
      [&open](const absl::Status& missing) -> absl::Status {
    ASSIGN_OR_RETURN(Publisher publisher, open());
    ASSIGN_OR_RETURN(const bool is_done, publisher.WasPublished());
    return is_done ? absl::OkStatus() : missing;
  };
  ASSIGN_OR_RETURN(const bool is_complete,
                   fs.Exists(JoinPath(directory, "_SUCCESS")));
  if (launch.kind() == v1::Launch::KIND_JOB_SETUP) {
    const absl::Status status =
        is_complete ? absl::OkStatus()
                    : scratch.SetUpJob(launch.succeeded_tasks());
    return absl::IsDataLoss(status) && !fs.Exists(directory).value_or(true)
               ? unless_published(status)
               : status;
  }
  const std::vector<AttemptId> revoked = ParseAttemptIds(launch.revoked());
  if (launch.kind() == v1::Launch::KIND_JOB_ABORT) {
    if (!is_complete)
      return scratch.AbortJob(launch.succeeded_tasks(), revoked);
    ASSIGN_OR_RETURN(Publisher publisher, open());
    return publisher.Withdraw();
  }

  const absl::Status gathered =
      scratch.CommitJob(launch.succeeded_tasks(), revoked);
  if (absl::IsNotFound(gathered)) {
    RETURN_IF_ERROR(unless_published(gathered));
    return fs.RemoveTree(directory);
  }
  RETURN_IF_ERROR(gathered);
  ASSIGN_OR_RETURN(Publisher publisher, open());
  return publisher.Publish();
}

}  // namespace jobtracker
