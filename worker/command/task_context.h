#ifndef WORKER_COMMAND_TASK_CONTEXT_H_
#define WORKER_COMMAND_TASK_CONTEXT_H_

#include <functional>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "jobtracker/attempt/attempt.pb.h"
#include "splitmeta/ids.h"
#include "storage/file_systems.h"
#include "worker/command/worker_link.h"
#include "worker/data/job_node_files.h"
#include "worker/process/environment.h"
#include "worker/process/process.h"

namespace jobtracker {

// What an attempt process keeps of a job from one attempt to the next.
class JobContext {
 public:
  JobContext(attempt_process::Order::Job job, WorkerLink& worker);

  const v1::JobSpec& spec() const { return job_.spec(); }
  const std::string& host() const { return job_.host(); }
  const v1::JobSecrets& secrets() const { return job_.secrets(); }
  // See JobVariables.
  const Environment& variables() const { return variables_; }
  FileSystems& file_systems() { return file_systems_; }
  // For a job that reads a table: its columns, and the partition and format of
  // each split. The client ships this as a file.
  absl::StatusOr<const v1::TableInput*> TablePlan();

 private:
  const attempt_process::Order::Job job_;
  const Environment variables_;
  const ServedData data_;
  const NodeReach node_reach_;
  FileSystems file_systems_;
  std::optional<v1::TableInput> table_plan_;
};

// One attempt of a map, a reduce or a plan, as its process sees it.
struct TaskContext {
  const v1::JobSpec& spec() const { return job.spec(); }
  bool is_map() const { return id.task.type == TaskType::kMap; }
  // WorkerLink::KeepAlive, for code that knows no attempt.
  std::function<absl::Status()> keep_alive() const {
    return std::bind_front(&WorkerLink::KeepAlive, &worker);
  }

  const attempt_process::Order& order;
  const AttemptId id;
  JobContext& job;
  WorkerLink& worker;
  Supervisor& supervisor;
};

}  // namespace jobtracker

#endif  // WORKER_COMMAND_TASK_CONTEXT_H_
