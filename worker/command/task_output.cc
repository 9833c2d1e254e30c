#include "worker/command/task_output.h"

#include <utility>

#include "base/status.h"
#include "catalog/table_writer.h"
#include "worker/commit/part_compression.h"

namespace jobtracker {
namespace {

// Writes a task's rows into files of their own. Its part file stays empty, and
// only shows that the task has committed.
class TableTaskStream final : public OutputStream {
 public:
  TableTaskStream(std::unique_ptr<OutputStream> part,
                  std::unique_ptr<OutputStream> rows)
      : part_(std::move(part)), rows_(std::move(rows)) {}

  absl::Status Write(absl::string_view bytes) override {
    return rows_->Write(bytes);
  }
  absl::Status Close() override {
    RETURN_IF_ERROR(rows_->Close());
    return part_->Close();
  }

 private:
  const std::unique_ptr<OutputStream> part_;
  const std::unique_ptr<OutputStream> rows_;
};

}  // namespace

absl::StatusOr<TaskOutput> OpenTaskOutput(const TaskContext& task) {
  const std::string& directory = task.order.task_directory();
  const v1::CommandJob& job = task.spec().command();
  ASSIGN_OR_RETURN(FileSystem * fs, task.job.file_systems().For(directory));
  ASSIGN_OR_RETURN(std::unique_ptr<OutputStream> part,
                   fs->CreateDraft(task.order.part_path()));
  if (!job.has_output_table()) {
    return TaskOutput{PartCompression::Of(job).wrap(std::move(part)),
                      fs->NativePath(directory)};
  }
  ASSIGN_OR_RETURN(std::unique_ptr<OutputStream> rows,
                   MakeTableWriter(job.output_table(), task.job.file_systems(),
                                   directory, task.id.task.index));
  return TaskOutput{
      std::make_unique<TableTaskStream>(std::move(part), std::move(rows))};
}

}  // namespace jobtracker
