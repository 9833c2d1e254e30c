#ifndef WORKER_ATTEMPT_TASK_RUNNER_H_
#define WORKER_ATTEMPT_TASK_RUNNER_H_

#include <memory>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "jobtracker/v1/worker_service.pb.h"
#include "worker/attempt/attempt_context.h"
#include "worker/commit/committer.h"

namespace jobtracker {

// Runs one attempt of one kind of job, on the attempt's thread. An error's
// message is what the user reads as the reason for the failure.
class TaskRunner {
 public:
  virtual ~TaskRunner() = default;

  // Does the work. Whether or not it succeeds, `result` has the counters and
  // the logs' tails by the time that the runner is destroyed.
  virtual absl::Status Run(v1::AttemptReport& result) = 0;
  // Once Run has succeeded: what commits the attempt's work, or carries out its
  // step. Null if there is nothing to commit.
  virtual Committer* committer() = 0;
};

absl::StatusOr<std::unique_ptr<TaskRunner>> MakeCommandRunner(
    const AttemptContext& attempt);
absl::StatusOr<std::unique_ptr<TaskRunner>> MakeHadoopRunner(
    const AttemptContext& attempt);

}  // namespace jobtracker

#endif  // WORKER_ATTEMPT_TASK_RUNNER_H_
