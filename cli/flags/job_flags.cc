// The `job` commands, which watch and control jobs.

#include <string>

#include "base/text.h"
#include "cli/commands/job_commands.h"
#include "cli/commands/list_command.h"
#include "cli/flags/command_line.h"
#include "splitmeta/ids.h"

namespace jobtracker::cli {
namespace {

void AddJobArgument(CLI::App& command, JobFlags& flags) {
  command.add_option("ID", flags.job_id, "The job")->required();
}

void AddTaskArgument(CLI::App& command, JobFlags& flags) {
  command.add_option(
      "TASK", flags.task,
      "Only this task: a map's number, a reduce's such as r7, or an ID");
}

void AddListCommand(CommandLine& line, CLI::App& job) {
  JobListFlags& flags = line.NewFlags<JobListFlags>();
  CLI::App& list = line.AddRemoteCommand(
      job, "list", "List the jobs, oldest first",
      "job list --state failed --name nightly --limit 20", flags, ListJobs);
  list.add_option("--state", flags.states,
                  "Only jobs in this state: PREP, RUNNING, SUCCEEDED, FAILED "
                  "or KILLED; repeatable")
      ->type_name("STATE")
      ->allow_extra_args(false)
      ->check(Accepting(ParseJobState));
  list.add_option("--name", flags.name,
                  "Only jobs with this in their name, in either case")
      ->check(NotEmpty());
  list.add_option("--user", flags.user, "Only this user's jobs")
      ->type_name("NAME")
      ->check(NotEmpty());
  list.add_option("--limit", flags.limit, "Only the newest so many that match")
      ->type_name("N")
      ->check(CLI::Range(1, 1'000'000'000).description(""));
  list.add_option("--before", flags.before, "Only jobs older than this one")
      ->type_name("ID")
      ->check([](const std::string& text) {
        return ParseJobId(text) ? ""
                                : absl::StrCat("IDs look like ", kExampleJobId);
      });
}

void AddLogsCommand(CommandLine& line, CLI::App& job) {
  LogsFlags& flags = line.NewFlags<LogsFlags>();
  CLI::App& logs = line.AddRemoteCommand(
      job, "logs", "Print what a job's tasks logged",
      absl::StrCat("job logs ", kExampleJobId, " 7"), flags, ShowLogs);
  AddJobArgument(logs, flags);
  AddTaskArgument(logs, flags);
  logs.add_flag("-f,--follow", flags.follow,
                "Keep printing until the job, or the task, ends")
      ->excludes("--json");
  logs.add_flag("--stdout", flags.only_stdout,
                "Only the standard output of attempts that succeeded, with no "
                "headings")
      ->excludes(logs.add_flag("--stderr", flags.only_stderr,
                               "Only standard error, with no headings"));
}

void AddReproduceCommand(CommandLine& line, CLI::App& job, JobFlags& flags) {
  CLI::App& reproduce = line.AddCommand(
      job, "reproduce",
      "Run one task here, on the terminal, committing nothing",
      absl::StrCat("job reproduce ", kExampleJobId, " 7"), [&line, &flags] {
        flags.connection = line.connection();
        return Reproduce(flags);
      });
  AddJobArgument(reproduce, flags);
  reproduce
      .add_option("TASK", flags.task,
                  "A map's number, a reduce's such as r7, or an ID")
      ->check(NotEmpty())
      ->required();
  AddFileFlag(reproduce, flags.files,
              "Use this in place of the shipped file of its name");
  line.AddConnectionFlags(reproduce);
}

}  // namespace

void AddJobCommands(CommandLine& line) {
  JobFlags& flags = line.NewFlags<JobFlags>();
  CLI::App& job = line.AddGroup("job", "Watch and control jobs", "job list");
  AddListCommand(line, job);
  const auto add = [&](const std::string& name, const std::string& help,
                       CommandLine::RemoteAction<JobFlags> action,
                       const std::string& more = "") -> CLI::App& {
    CLI::App& command = line.AddRemoteCommand(
        job, name, help, "job " + name + " " + kExampleJobId + more, flags,
        action);
    AddJobArgument(command, flags);
    return command;
  };
  add("status", "Show a job's state and counters", ShowJob);
  AddParsed(add("wait", "Wait until a job ends", WaitForJob), "--timeout",
            ParseDuration, flags.timeout,
            "Exit with status 124 if the job is still going after this long")
      ->type_name("DURATION");
  AddTaskArgument(add("tasks", "List a job's tasks and attempts", ListTasks),
                  flags);
  AddLogsCommand(line, job);
  AddTaskArgument(
      add("explain", "Say why tasks wait, and why each ran where it did",
          ExplainJob),
      flags);
  add("kill", "Kill a job", KillJob);
  CLI::App& retry =
      add("retry",
          "Run again what did not succeed in a failed or killed job, and in "
          "its chain",
          RetryJob);
  retry.add_flag("--wait", flags.wait, "Wait until the job ends");
  AddFileFlag(retry, flags.files, "Replace the shipped file of this name");
  AddReproduceCommand(line, job, flags);
  add("priority", "Change a job's priority", SetPriority, " HIGH")
      .add_option("LEVEL", flags.priority,
                  "VERY_HIGH, HIGH, NORMAL, LOW or VERY_LOW")
      ->required()
      ->check(Accepting(ParsePriority));
}

}  // namespace jobtracker::cli
