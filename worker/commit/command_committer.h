#ifndef WORKER_COMMIT_COMMAND_COMMITTER_H_
#define WORKER_COMMIT_COMMAND_COMMITTER_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "storage/file_system.h"
#include "worker/attempt/attempt_context.h"
#include "worker/cache/spare_directories.h"
#include "worker/commit/committer.h"

namespace jobtracker {

// Where a command's results go until they are committed.
struct TaskDestination {
  // The attempt's own. All that is in it is committed.
  std::string directory;
  // In there. The task makes it, with FileSystem::CreateDraft.
  std::string part_path;
};

// A committer for a command job. (A Java job brings its own.)
class CommandCommitter : public Committer {
 public:
  // Called once for a map or reduce that writes the job's output, before its
  // command starts. No reader may see what is written until CommitTask.
  // The attempts of one run of the job on this worker share `spare_fences`.
  virtual absl::StatusOr<TaskDestination> BeginTask(
      SpareDirectories& spare_fences) = 0;
};

// Makes a committer for one attempt, without changing the output. Returns null
// if the job's output is not of this committer's kind.
using CommitterFactory = absl::StatusOr<std::unique_ptr<CommandCommitter>>(
    const AttemptContext& attempt);

// For an attempt of a job that has an output. committers.def lists the
// committers that there are.
absl::StatusOr<std::unique_ptr<CommandCommitter>> MakeCommandCommitter(
    const AttemptContext& attempt);

}  // namespace jobtracker

#endif  // WORKER_COMMIT_COMMAND_COMMITTER_H_
