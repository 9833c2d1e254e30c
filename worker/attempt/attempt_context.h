#ifndef WORKER_ATTEMPT_ATTEMPT_CONTEXT_H_
#define WORKER_ATTEMPT_ATTEMPT_CONTEXT_H_

#include <chrono>
#include <cstdint>
#include <functional>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "jobtracker/v1/worker_service.pb.h"
#include "splitmeta/ids.h"
#include "storage/file_systems.h"
#include "worker/cache/job_cache.h"
#include "worker/cache/job_file_source.h"
#include "worker/worker_context.h"

namespace jobtracker {

// How the code that runs an attempt reports progress, learns that it must stop,
// and calls the tracker. Thread-safe.
class AttemptChannel : public JobFileSource {
 public:
  // `fraction` is from 0 to 1. This restarts the task timeout.
  virtual void ReportProgress(double fraction) = 0;
  // The attempt has waited this long for so many more bytes of its split.
  virtual void CountRead(int64_t bytes, std::chrono::nanoseconds wait) = 0;
  // What its processes have used so far.
  virtual void ReportUsage(Duration cpu, int64_t peak_memory) = 0;
  // Restarts the task timeout. An error means that the attempt must stop.
  virtual absl::Status KeepAlive() = 0;
  // Sets the status line that users see.
  virtual void SetStatus(std::string status) = 0;
  // Suspends the task timeout, which is meant for the job's own code, during
  // `work` that reports no progress and has timeouts of its own.
  virtual absl::Status WithoutTimeout(
      absl::FunctionRef<absl::Status()> work) = 0;
  // `stop` is called, from any thread, when the attempt is told to stop, or at
  // once if it already was. Null unregisters it, and waits if it is running.
  virtual void OnStop(std::function<void()> stop) = 0;
  // The session that the attempt was given to.
  virtual uint64_t session() const = 0;
  // The request needs no session.
  virtual absl::StatusOr<v1::ListMapOutputsResponse> ListMapOutputs(
      v1::ListMapOutputsRequest request) = 0;
};

// What one attempt is, and all that it may use. It outlives the attempt's
// runner and committer.
struct AttemptContext {
  bool is_map() const { return id.task.type == TaskType::kMap; }
  bool is_plan() const { return id.task.type == TaskType::kJobPlan; }
  // Whether it is the job's plan, set-up, commit or abort.
  bool is_step() const { return !IsMapOrReduce(id.task.type); }
  // Whether its output goes to the shuffle, and not to the job's output.
  bool feeds_reduces() const { return is_map() && spec.reduce_count() > 0; }

  // Whether the tracker expects it to take milliseconds, and others like it to
  // follow.
  bool is_likely_short() const { return launch.is_ahead(); }

  // The runner makes these if it needs them. They are removed when it ends.
  std::string directory() const { return worker.DirectoryOf(id); }
  std::string scratch() const { return worker.ScratchOf(id); }

  FileSystems& file_systems() const { return job.spec().file_systems(); }
  // AttemptChannel::KeepAlive, for code that knows no attempt.
  std::function<absl::Status()> keep_alive() const {
    return std::bind_front(&AttemptChannel::KeepAlive, &channel);
  }

  const v1::Launch& launch;
  const AttemptId id;
  const v1::JobSpec& spec;
  CachedJob& job;
  WorkerContext& worker;
  AttemptChannel& channel;
  // For its processes. See Allocator::Holding.
  const Environment unit_variables;
};

}  // namespace jobtracker

#endif  // WORKER_ATTEMPT_ATTEMPT_CONTEXT_H_
