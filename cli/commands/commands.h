// One function for each command. flags/ fills in `Flags` and calls one.
// Results go to standard output, all else to standard error, and an error makes
// the exit status 1.

#ifndef CLI_COMMANDS_COMMANDS_H_
#define CLI_COMMANDS_COMMANDS_H_

#include <optional>
#include <string>

#include "absl/status/status.h"
#include "client/connection/connection.h"
#include "client/planning/job_request.h"
#include "jobtracker/v1/admin_service.pb.h"
#include "scheduler/config.h"
#include "server/daemon.h"
#include "worker/worker.h"

namespace jobtracker::cli {

struct Flags {
  ConnectionOptions connection;
  bool json = false;

  JobRequest job;
  bool wait = false;
  bool dry_run = false;
  int workers = 1;
  int slots = 0;  // Zero shares this machine's cores among the workers.

  DaemonOptions daemon;
  WorkerOptions worker;

  std::string job_id;
  std::string task;
  bool only_stdout = false;
  bool only_stderr = false;
  bool follow = false;
  std::string host;

  std::string name;
  v1::Role role = v1::ROLE_UNSPECIFIED;
  std::string file;
  std::string directory;
  bool decode_all = false;

  // For `table`, beside `job.tables`.
  std::string table;
  std::string columns;
  std::string partition_keys;
  std::vector<std::string> serde_properties;
  std::vector<std::string> table_properties;
  std::string location;
  bool delete_data = false;

  std::string scenario;
  std::optional<PolicyKind> policy;
  std::optional<Duration> delay;
  std::string trace;
  std::string timeline;
};

absl::Status Run(const Flags& flags);
absl::Status Serve(const Flags& flags);
absl::Status Work(const Flags& flags);
absl::Status ShowSplits(const Flags& flags);
absl::Status PlanSplitsInto(const Flags& flags);
absl::Status Simulate(const Flags& flags);
absl::Status CreateTable(const Flags& flags);
absl::Status DescribeTable(const Flags& flags);
absl::Status ListPartitions(const Flags& flags);
absl::Status DropTable(const Flags& flags);
absl::Status ReadTable(const Flags& flags);
absl::Status WriteTable(const Flags& flags);
absl::Status DecodeTable(const Flags& flags);

absl::Status Submit(const Flags& flags);

absl::Status ListJobs(const Flags& flags, Connection& tracker);
absl::Status ShowJob(const Flags& flags, Connection& tracker);
absl::Status WaitForJob(const Flags& flags, Connection& tracker);
absl::Status ListTasks(const Flags& flags, Connection& tracker);
absl::Status ShowLogs(const Flags& flags, Connection& tracker);
absl::Status ExplainJob(const Flags& flags, Connection& tracker);
absl::Status KillJob(const Flags& flags, Connection& tracker);
absl::Status RetryJob(const Flags& flags, Connection& tracker);
absl::Status SetPriority(const Flags& flags, Connection& tracker);

absl::Status ShowCluster(const Flags& flags, Connection& tracker);
absl::Status ListWorkers(const Flags& flags, Connection& tracker);
absl::Status ListQueues(const Flags& flags, Connection& tracker);
absl::Status PrintWebLink(const Flags& flags, Connection& tracker);
absl::Status DrainHost(const Flags& flags, Connection& tracker);
absl::Status ResumeHost(const Flags& flags, Connection& tracker);
absl::Status ReloadConfig(const Flags& flags, Connection& tracker);
absl::Status BackUpStore(const Flags& flags, Connection& tracker);

absl::Status IssueCredentials(const Flags& flags, Connection& tracker);
absl::Status ListCredentials(const Flags& flags, Connection& tracker);
absl::Status RevokeCredentials(const Flags& flags, Connection& tracker);

absl::Status PrintSplits(const SplitFiles& files, const Flags& flags);

// Asks for the job's tasks, or for the one that `flags.task` names by its
// number, its ID or the ID of an attempt.
absl::StatusOr<v1::ListTasksRequest> SelectTasks(const Flags& flags);

// Prints the ID of a job that has just been started and, if asked, waits for
// it.
absl::Status AnnounceJob(const Flags& flags, Connection& tracker,
                         v1::JobStatus job);

// Opens the connection, allowing a tracker that has only just been started a
// moment to write its access file.
absl::StatusOr<std::unique_ptr<Connection>> Connect(const Flags& flags);

// Parses the arguments, runs the command and returns the exit status.
int Main(int argc, char** argv);

}  // namespace jobtracker::cli

#endif  // CLI_COMMANDS_COMMANDS_H_
