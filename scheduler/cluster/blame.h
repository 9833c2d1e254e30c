// Whose fault a failure was, and which workers a task should then keep off.

#ifndef SCHEDULER_CLUSTER_BLAME_H_
#define SCHEDULER_CLUSTER_BLAME_H_

#include <cstdint>
#include <string>

#include "absl/functional/function_ref.h"
#include "scheduler/cluster/cluster.h"

namespace jobtracker {

// What speaks against running a task on a worker, in this run of its job. The
// least comes first.
enum class Blame : uint8_t {
  kNone,
  // The task failed on another worker of the same host.
  kHost,
  // It failed on this worker, through the fault of either, or the worker does
  // not find the job's output.
  kWorker,
};

Blame BlameOf(const Worker& worker, const JobInProgress& job,
              const TaskId& task);

// The least blame among the accepting workers that `could_run` the task. A
// retry waits for a worker with no more than that.
Blame LeastBlame(const Cluster& cluster, const JobInProgress& job,
                 const TaskId& task,
                 absl::FunctionRef<bool(const Worker&)> could_run);

// A task is excused only so often, so that its job ends even if the workers are
// wrong about whose fault it is.
inline constexpr int kMaxExcuses = 20;

// Ends a live attempt that its worker has let down, at no cost to the task or
// the host. Returns false, and does nothing, if the task has no excuse left.
bool Excuse(Cluster& cluster, Worker& worker, HeldAttempt& held,
            const std::string& why);

}  // namespace jobtracker

#endif  // SCHEDULER_CLUSTER_BLAME_H_
