#ifndef WORKER_COMMIT_TABLE_COMMITTER_H_
#define WORKER_COMMIT_TABLE_COMMITTER_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "catalog/metastore.h"
#include "catalog/publisher.h"
#include "worker/commit/command_committer.h"
#include "worker/commit/directory_committer.h"

namespace jobtracker {

// Commits to a Hive table. Tasks commit to a scratch directory inside the
// table's directory, as they would to any directory. The job's commit moves
// that into its fence, publishes the files from there, and registers the
// partitions.
//
// The call to the metastore is not a rename, so it cannot be fenced. An attempt
// that has moved every file could be about to make that call. From then on,
// later attempts finish the write and do not undo it.
class TableCommitter final : public CommandCommitter {
 public:
  using MetastoreOpener =
      std::function<absl::StatusOr<std::unique_ptr<Metastore>>()>;

  // All but the last argument are as for DirectoryCommitter.
  TableCommitter(FileSystem& fs, std::function<absl::Status()> keep_alive,
                 const v1::JobSpec& spec, const v1::Launch& launch,
                 const AttemptId& attempt, MetastoreOpener open_metastore);

  DirectoryCommitter& scratch() { return scratch_; }

  absl::StatusOr<TaskDestination> BeginTask(
      SpareDirectories& spare_fences) override {
    return scratch_.BeginTask(spare_fences);
  }
  absl::Status PrepareStep() override;
  absl::Status Fence(const v1::Commit& grant) override {
    return scratch_.Fence(grant);
  }
  absl::Status PrepareTask() override { return scratch_.PrepareTask(); }
  absl::Status CommitTask() override { return scratch_.CommitTask(); }
  absl::Status SetUpJob() override;
  absl::Status CommitJob() override;
  absl::Status AbortJob() override;
  absl::Status CleanUp() override { return scratch_.DropOutput(); }
  absl::StatusOr<bool> RecoverCommit() override;
  bool IsRepeatable() const override { return true; }

 private:
  enum class Progress : uint8_t {
    // The scratch directory is gone, or tasks may still add to it.
    kIncomplete,
    // It has _SUCCESS, and some of its files may be in the table.
    kGathered,
    kPublished,
  };

  absl::StatusOr<bool> IsGathered();
  absl::StatusOr<Progress> FindProgress();
  absl::StatusOr<Publisher> OpenPublisher(std::string scratch);
  // Moves the scratch directory into the fence, unless it is there already.
  absl::StatusOr<Publisher*> Hold();

  DirectoryCommitter scratch_;
  const v1::TableOutput& table_;
  const MetastoreOpener open_metastore_;
  std::optional<Publisher> publisher_;
  // The metastore has refused the write. It would refuse a late call from an
  // earlier attempt too, so the files can safely be withdrawn.
  bool is_refused_ = false;
};

}  // namespace jobtracker

#endif  // WORKER_COMMIT_TABLE_COMMITTER_H_
