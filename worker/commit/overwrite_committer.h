#ifndef WORKER_COMMIT_OVERWRITE_COMMITTER_H_
#define WORKER_COMMIT_OVERWRITE_COMMITTER_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "worker/commit/directory_committer.h"

namespace jobtracker {

// Commits for --overwrite. Tasks commit to a hidden directory beside OUT, which
// is called NEW here. The job's commit completes NEW, moves it into its fence,
// and from there puts it in the place of OUT.
//
// Until the job is committed, NEW is either where it was made or in a fence,
// from which it is given back. So once the earlier steps are fenced, a missing
// NEW shows that their commit took effect.
class OverwriteCommitter final : public CommandCommitter {
 public:
  // The arguments are as for DirectoryCommitter.
  OverwriteCommitter(FileSystem& fs, std::function<absl::Status()> keep_alive,
                     const v1::JobSpec& spec, const v1::Launch& launch,
                     const AttemptId& attempt);

  DirectoryCommitter& staging() { return staging_; }

  absl::StatusOr<TaskDestination> BeginTask(
      SpareDirectories& spare_fences) override {
    return staging_.BeginTask(spare_fences);
  }
  absl::Status PrepareStep() override { return staging_.PrepareStep(); }
  absl::Status Fence(const v1::Commit& grant) override {
    return staging_.Fence(grant);
  }
  absl::Status PrepareTask() override { return staging_.PrepareTask(); }
  absl::Status CommitTask() override { return staging_.CommitTask(); }
  absl::Status SetUpJob() override;
  absl::Status CommitJob() override;
  absl::Status AbortJob() override;
  absl::Status CleanUp() override;
  absl::StatusOr<bool> RecoverCommit() override;
  bool IsRepeatable() const override { return true; }

 private:
  // Of the name of each job's NEW for this OUT.
  std::string NewPrefix() const;
  std::string NewPath() const;
  // When OUT got its _SUCCESS, if it has one, in milliseconds. Where the file
  // system does not tell, this gives the time of the job's submission.
  absl::StatusOr<std::optional<int64_t>> CompletionTime();
  // Whether the directory has this job's marks.
  absl::StatusOr<bool> IsThisJobs(FileSystem& fs,
                                  const std::string& directory) const;
  // Puts NEW, which is held, where OUT is.
  absl::Status Replace();
  absl::Status GiveBack(const std::string& taken_fence) const;
  // Discards the NEW of each job that has failed to overwrite OUT.
  absl::Status DiscardFailedOverwrites();

  FileSystem& unwatched_fs_;
  const v1::JobSpec& spec_;
  const v1::Launch& launch_;
  const AttemptId attempt_;
  const std::string out_;
  bool commit_was_tried_ = false;
  // Last, since it calls GiveBack when it is destroyed.
  DirectoryCommitter staging_;
};

}  // namespace jobtracker

#endif  // WORKER_COMMIT_OVERWRITE_COMMITTER_H_
