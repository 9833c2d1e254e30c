#ifndef WORKER_COMMAND_PLAN_TASK_H_
#define WORKER_COMMAND_PLAN_TASK_H_

#include "absl/status/status.h"
#include "worker/command/task_context.h"

namespace jobtracker {

// Plans the job's deferred input. It leaves the job file, the split files and
// any table's plan in the order's scratch directory, under their own names. The
// process can take no other order afterwards.
absl::Status RunPlanTask(const TaskContext& task);

}  // namespace jobtracker

#endif  // WORKER_COMMAND_PLAN_TASK_H_
