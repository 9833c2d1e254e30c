// `jobtracker job ...`

#ifndef CLI_COMMANDS_JOB_COMMANDS_H_
#define CLI_COMMANDS_JOB_COMMANDS_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "cli/commands/remote.h"

namespace jobtracker::cli {

struct JobFlags : RemoteFlags {
  std::string job_id;
  std::string task;      // For `tasks`, `logs`, `explain` and `reproduce`.
  bool wait = false;     // For `retry`.
  std::string priority;  // For `priority`.
  std::vector<std::string> files;   // For `retry` and `reproduce`.
  std::optional<Duration> timeout;  // For `wait`.
};

struct LogsFlags : JobFlags {
  bool only_stdout = false;
  bool only_stderr = false;
  bool follow = false;
};

absl::Status ShowJob(const JobFlags& flags, Connection& tracker);
absl::Status WaitForJob(const JobFlags& flags, Connection& tracker);
absl::Status ListTasks(const JobFlags& flags, Connection& tracker);
absl::Status KillJob(const JobFlags& flags, Connection& tracker);
absl::Status RetryJob(const JobFlags& flags, Connection& tracker);
absl::Status SetPriority(const JobFlags& flags, Connection& tracker);
// In explain_command.cc.
absl::Status ExplainJob(const JobFlags& flags, Connection& tracker);
// In reproduce_command.cc.
absl::Status Reproduce(const JobFlags& flags);

// In logs_command.cc.
absl::Status ShowLogs(const LogsFlags& flags, Connection& tracker);

// A request for the job's tasks, or for the one that `flags.task` names by its
// number, its ID or the ID of an attempt.
absl::StatusOr<v1::ListTasksRequest> SelectTasks(const JobFlags& flags);

}  // namespace jobtracker::cli

#endif  // CLI_COMMANDS_JOB_COMMANDS_H_
