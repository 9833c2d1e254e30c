#ifndef WORKER_OUTPUT_COMMITTER_H_
#define WORKER_OUTPUT_COMMITTER_H_

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "splitmeta/ids.h"
#include "storage/file_system.h"

namespace jobtracker {

// One attempt's dealings with a job's output directory, OUT.
//
// A task writes in OUT/_temporary/JOB/RUN/ATTEMPT, and commits by renaming its
// files out of there. That directory is its licence. Nothing makes it a second
// time, and every change to OUT is a rename out of it or into it, so once it is
// gone a worker that wakes late can do no harm.
class OutputCommitter {
 public:
  struct Target {
    std::string output;
    int32_t parts = 0;
    int32_t run = 0;
  };

  OutputCommitter(FileSystem& fs, Target target, const AttemptId& attempt);

  // The job's steps. Each may be repeated, and may be run twice at once.
  absl::Status SetUpJob(int succeeded_tasks);
  absl::Status CommitJob(int succeeded_tasks,
                         std::span<const AttemptId> revoked);
  // Keeps the output of the tasks that succeeded, for a retry.
  absl::Status AbortJob(int succeeded_tasks,
                        std::span<const AttemptId> revoked);

  // Makes the attempt's directory, and its part file in it.
  absl::StatusOr<std::unique_ptr<OutputStream>> BeginTask();
  // Commits the part file, and any others that the task put beside it.
  absl::Status CommitTask(std::span<const AttemptId> revoked);
  void DiscardTask();

  const std::string& attempt_directory() const { return attempt_directory_; }

 private:
  std::string PartName(const AttemptId& attempt) const;
  std::string InOutput(absl::string_view name) const;
  std::string SideFileList(const AttemptId& attempt) const;

  absl::Status BeginAttempt();
  absl::Status CreateOutput();
  absl::Status CheckParts(int succeeded_tasks);
  // Lists the attempt's files, and syncs those that the command wrote itself.
  absl::Status GatherFiles(const std::string& prefix,
                           std::vector<std::string>& names);
  absl::Status Revoke(const AttemptId& attempt);
  absl::Status CheckSideFile(const std::string& name);
  absl::Status RemoveTraces();
  absl::Status RemoveDespiteWriters(const std::string& path);

  FileSystem& fs_;
  const Target target_;
  const AttemptId attempt_;
  const std::string temporary_;
  // Shows that parts left by an abort are this job's.
  const std::string retry_mark_;
  const std::string job_directory_;
  const std::string run_directory_;
  const std::string attempt_directory_;
  int discarded_ = 0;
};

}  // namespace jobtracker

#endif  // WORKER_OUTPUT_COMMITTER_H_
