#ifndef WORKER_ATTEMPT_TASK_RUNNER_H_
#define WORKER_ATTEMPT_TASK_RUNNER_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "jobtracker/v1/worker_service.pb.h"
#include "proto/runners.h"
#include "splitmeta/ids.h"
#include "worker/attempt/task_logs.h"
#include "worker/cache/job_cache.h"
#include "worker/command/environment.h"
#include "worker/commit/committer.h"
#include "worker/commit/lease.h"
#include "worker/process/process.h"
#include "worker/shuffle/map_output_store.h"

namespace jobtracker {

class JvmPool;

// What all of a worker's attempts share.
struct Workshop {
  std::string host;
  Environment environment;
  std::string attempts_directory;
  KeeperPool& keepers;
  TaskLogs& logs;
  MapOutputStore& map_outputs;
  // The worker's own.
  v1::ShuffleEndpoint shuffle;
  // Null if the worker runs no Java.
  JvmPool* jvms = nullptr;
  // The most that one task may sort in.
  size_t sort_memory = SIZE_MAX;

  // Where an attempt's command runs, and its Assignment::scratch.
  std::string DirectoryOf(const AttemptId& id) const {
    return JoinPath(attempts_directory, ToString(id));
  }
  std::string ScratchOf(const AttemptId& id) const {
    return DirectoryOf(id) + ".scratch";
  }
  Lease lease;
};

// The way from a runner to the outside while it works. Thread-safe.
class AttemptChannel : public JobFileSource {
 public:
  // The attempt has read, written or reported, and is this far, from 0 to 1.
  virtual void NoteProgress(double fraction) = 0;
  // It is still at work. An error means that it is to stop.
  virtual absl::Status KeepAlive() = 0;
  virtual void SetStatus(std::string status) = 0;
  // The job's timeout is for its own code. It does not run during `work`, which
  // reports no progress and has timeouts of its own.
  virtual absl::Status WithoutTimeout(
      absl::FunctionRef<absl::Status()> work) = 0;
  // `stop` is called, from any thread, if the attempt is to stop or already
  // was. Null takes it back; once that returns, it is not running.
  virtual void OnStop(std::function<void()> stop) = 0;
  // Fills in the session.
  virtual absl::StatusOr<v1::ListMapOutputsResponse> ListMapOutputs(
      v1::ListMapOutputsRequest request) = 0;
};

struct Assignment {
  const v1::Launch& launch;
  AttemptId id;
  const v1::JobSpec& spec;
  CachedJob& job;
  Workshop& workshop;
  AttemptChannel& channel;
  // For the runner's own files, which are removed with the attempt's result. It
  // does not exist yet.
  std::string scratch;
};

// Runs one attempt of one kind of job, on the attempt's thread. An error's
// message is what the user reads as the reason for the failure.
class TaskRunner {
 public:
  virtual ~TaskRunner() = default;

  // Does the work. Fills in the counters and the logs' tails either way, at the
  // latest when the runner is destroyed.
  virtual absl::Status Run(v1::AttemptReport& result) = 0;
  // Once Run has succeeded: what commits the attempt's work, or carries out its
  // step. Null if there is nothing to commit.
  virtual Committer* committer() = 0;
};

absl::StatusOr<std::unique_ptr<TaskRunner>> MakeCommandRunner(
    const Assignment& assignment);
absl::StatusOr<std::unique_ptr<TaskRunner>> MakeHadoopRunner(
    const Assignment& assignment);

}  // namespace jobtracker

#endif  // WORKER_ATTEMPT_TASK_RUNNER_H_
