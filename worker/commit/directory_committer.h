#ifndef WORKER_COMMIT_DIRECTORY_COMMITTER_H_
#define WORKER_COMMIT_DIRECTORY_COMMITTER_H_

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "storage/file_system.h"
#include "worker/commit/command_committer.h"
#include "worker/commit/output_directory.h"

namespace jobtracker {

// Commits to a directory, by renames. The job is committed once _SUCCESS
// exists. OutputDirectory explains an attempt's fence.
class DirectoryCommitter final : public CommandCommitter {
 public:
  // Puts back what a step was holding in its fence when that was taken away. It
  // gets the fence's new path, and may run any number of times at once.
  using GiveBack = std::function<absl::Status(const std::string& taken_fence)>;

  // Where a committer that is built on this one has the tasks commit, beside
  // the job's output.
  struct Staging {
    std::string path;
    GiveBack give_back;
  };

  // The name of the directory while a step holds it in its fence.
  static constexpr absl::string_view kHeldOutput = "output";

  // `keep_alive` is called before each operation on `fs`, and can stop the
  // work.
  DirectoryCommitter(FileSystem& fs, std::function<absl::Status()> keep_alive,
                     const v1::JobSpec& spec, const v1::Launch& launch,
                     const AttemptId& attempt,
                     std::optional<Staging> staging = std::nullopt);
  ~DirectoryCommitter() override;

  const std::string& task_directory() const { return output_.fence(); }

  absl::StatusOr<TaskDestination> BeginTask(
      SpareDirectories& spare_fences) override;
  absl::Status PrepareStep() override;
  absl::Status PrepareTask() override;
  absl::Status Fence(const v1::Commit& grant) override;
  absl::Status CommitTask() override;
  absl::Status SetUpJob() override;
  absl::Status CommitJob() override;
  // Keeps the output of the tasks that succeeded, for a retry.
  absl::Status AbortJob() override;
  absl::Status CleanUp() override;
  absl::StatusOr<bool> RecoverCommit() override;
  bool IsRepeatable() const override { return true; }

  // Moves the whole directory into the step's fence, to HeldPath(). It is moved
  // back when the step ends or is fenced.
  absl::Status HoldOutput() { return fs_->Rename(output_.path(), HeldPath()); }
  std::string HeldPath() const;
  // Removes the whole directory, held or not.
  absl::Status DropOutput();
  absl::Status RemoveOwnFence();
  OutputDirectory& output() { return output_; }

  // Each of its operations calls `keep_alive` first.
  FileSystem& fs() { return *fs_; }

 private:
  std::string DraftOf(const std::string& path) const;
  // Whether the task has got its fence from an earlier one.
  bool TakeSpareFence();
  // Whether it has left its fence for a later task.
  bool LeaveSpareFence();
  absl::Status PrepareSetUp();
  // Makes the directory this job's, unless something is in the way. False if
  // another attempt of the job has done so just now.
  absl::StatusOr<bool> ClaimOutput();
  // For a directory that was there before the job: whether it has nothing else.
  absl::Status CheckWasEmpty();
  absl::Status MoveDraftIn(const std::string& path);
  // Renames a step's fence, and gives back the output if it was held there.
  // Returns the new name.
  absl::StatusOr<std::string> TakeAwayFence(const AttemptId& step);
  // kAlreadyExists means that all are revoked, but a file remains that either
  // of two tasks may have written.
  absl::Status RevokeUnfinishedTasks();
  // For a retry that starts over: the side files of its old tasks must go too.
  absl::Status DiscardEarlierResults();
  // Checks that the output has a part file for each task that succeeded.
  absl::Status CheckParts();
  // Lists the task's files, and syncs those that the command wrote itself.
  absl::Status GatherSideFiles(const std::string& prefix,
                               std::vector<std::string>& names);

  // Does not call `keep_alive`, so a stopped attempt can still remove its
  // files.
  FileSystem& unwatched_fs_;
  const std::unique_ptr<FileSystem> fs_;
  const v1::JobSpec& spec_;
  const v1::Launch& launch_;
  const AttemptId attempt_;
  OutputDirectory output_;
  GiveBack give_back_;
  bool has_fence_ = false;
  // Set by BeginTask.
  SpareDirectories* spare_fences_ = nullptr;
  // Set by PrepareTask.
  DraftSync sync_part_;
  bool has_committed_task_ = false;
  // Whether an earlier attempt at the same step may have done part of it.
  bool follows_own_attempt_ = false;
  std::vector<std::string> side_files_;
};

}  // namespace jobtracker

#endif  // WORKER_COMMIT_DIRECTORY_COMMITTER_H_
