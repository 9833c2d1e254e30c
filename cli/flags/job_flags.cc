// The commands about jobs and their input.

#include <string>
#include <variant>

#include "base/limits.h"
#include "base/text.h"
#include "cli/flags/command_line.h"

namespace jobtracker::cli {
namespace {

absl::StatusOr<int64_t> ParseSplitSize(absl::string_view text) {
  ASSIGN_OR_RETURN(const int64_t size, ParseSize(text));
  if (size > 0) return size;
  return Invalid("it must be at least 1 byte");
}

absl::StatusOr<std::monostate> CheckDefinition(const std::string& text) {
  JobConf scratch;
  RETURN_IF_ERROR(Define({&text, 1}, scratch));
  return std::monostate();
}

CLI::App& AddInputFlags(CommandLine& line, CLI::App& command,
                        const std::string& paths_name) {
  JobRequest& job = line.flags.job;
  CLI::App& input = *command.add_option_group("Input", "Give one of these");
  input
      .add_option(paths_name, job.input.paths,
                  "Files, directories or globs, local or hdfs://")
      ->type_name("PATH")
      ->check(NotEmpty());
  input
      .add_option("--manifest", job.input.manifest,
                  R"(JSON Lines of {"path", "start", "length", "hosts"})")
      ->type_name("FILE")
      ->check(NotEmpty());
  input
      .add_option("--staging-dir", job.staging_dir,
                  "Splits that Hadoop or `splits plan` wrote")
      ->type_name("DIR")
      ->check(NotEmpty());
  input.require_option(1);
  AddParsed(command, "--split-size", ParseSplitSize, job.input.split_size,
            "The size of a split [the block size; 64M on a local disk]")
      ->type_name("SIZE")
      ->excludes("--manifest")
      ->excludes("--staging-dir");
  AddDefinitionFlag(line.flags, command);
  return input;
}

void AddTableFlags(Flags& flags, CLI::App& command, CLI::App& input) {
  CLI::Option* from = input
                          .add_option("--input-table", flags.job.tables.input,
                                      "A Hive table, as JSON Lines")
                          ->type_name("DB.TABLE")
                          ->check(NotEmpty())
                          ->excludes(command.get_option("--header"));
  AddFilterFlag(flags, command)->needs(from);
  CLI::Option* into =
      command
          .add_option("--output-table", flags.job.tables.output,
                      "A Hive table for the last command's JSON Lines")
          ->type_name("DB.TABLE")
          ->check(NotEmpty())
          ->excludes("--output");
  AddPartitionFlag(flags, command)->needs(into);
  AddMetastoreFlag(flags, command);
}

void AddJobFlags(CommandLine& line, CLI::App& command) {
  using Command = v1::CommandJob;
  JobRequest& job = line.flags.job;
  CLI::App& input = AddInputFlags(line, command, "--input");
  CLI::Option* mapper =
      command
          .add_option("--mapper", *job.command.mutable_mapper(),
                      "The command that `sh -c` runs on each split; without "
                      "it, the Java job in --staging-dir runs")
          ->type_name("CMD")
          ->check(NotEmpty());
  CLI::Option* reducer =
      command
          .add_option(
              "--reducer", *job.command.mutable_reducer(),
              "The command that reads the mappers' lines, sorted by key")
          ->type_name("CMD")
          ->check(NotEmpty());
  command
      .add_option_function<int>(
          "--reducers", [&job](int count) { job.reducers = count; },
          "How many reduces [1]")
      ->check(CLI::Range(0, kMaxReduces))
      ->needs(reducer);
  command
      .add_option_function<std::string>(
          "--stdin",
          [&job](const std::string& mode) {
            job.command.set_stdin_mode(mode == "none" ? Command::STDIN_NONE
                                                      : Command::STDIN_LINES);
          },
          "What the command reads [lines]")
      ->check(CLI::IsMember({"lines", "none"}));
  command
      .add_option_function<std::string>(
          "--header",
          [&job](const std::string& mode) {
            job.command.set_header(mode == "skip" ? Command::HEADER_SKIP
                                                  : Command::HEADER_REPEAT);
          },
          "Drop each file's first line, or give it to every split")
      ->check(CLI::IsMember({"skip", "repeat"}));
  command
      .add_option("--output", job.output, "A new directory for the part files")
      ->type_name("DIR")
      ->check(NotEmpty());
  command
      .add_option("--file", job.files, "Put a file in each task's directory")
      ->type_name("PATH");
  command.add_option("--name", job.name, "The job's name [its command]");
  command.add_option("--queue", job.queue, "The job's queue [default]");
  command
      .add_option("--priority", job.priority,
                  "VERY_HIGH, HIGH, NORMAL, LOW or VERY_LOW [NORMAL]")
      ->check(Accepting(ParsePriority));
  command
      .add_option("--slots-per-map", job.slots_per_map,
                  "The slots that a map takes [1]")
      ->check(CLI::Range(1, kMaxSlots));
  AddTableFlags(line.flags, command, input);
  command.add_flag(
      "--dry-run", line.flags.dry_run,
      "Check the flags and the input, show the splits, and run nothing");
  for (const char* name :
       {"--input", "--manifest", "--input-table", "--output-table", "--reducer",
        "--stdin", "--header", "--output", "--file"}) {
    command.get_option(name)->needs(mapper);
  }
  line.AddJsonFlag(command);
}

}  // namespace

void AddDefinitionFlag(Flags& flags, CLI::App& command) {
  command
      .add_option("-D", flags.job.definitions,
                  "Set a Hadoop key, in old or new spelling")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false)
      ->check(Accepting(CheckDefinition));
}

void AddRunAndSubmit(CommandLine& line) {
  CLI::App& run =
      line.AddCommand(line.app, "run", "Run one job on this machine",
                      "run --input logs/ --mapper 'wc -l'", cli::Run);
  AddJobFlags(line, run);
  run.add_option("--workers", line.flags.workers, "How many workers [1]")
      ->check(CLI::Range(1, 256));
  run.add_option("--slots", line.flags.slots,
                 "Slots for each worker [its share of the cores]")
      ->check(CLI::Range(1, kMaxSlots));

  line.AddHadoopFlag(run);

  CLI::App& submit = line.AddCommand(
      line.app, "submit", "Send a job to a tracker, and print its ID",
      "submit --input logs/ --mapper 'wc -l' --output counts --wait", Submit);
  AddJobFlags(line, submit);
  submit.add_flag("--wait", line.flags.wait, "Wait until the job ends");
  line.AddConnectionFlags(submit);
}

void AddJobCommands(CommandLine& line) {
  CLI::App& job = line.AddGroup("job", "Watch and steer jobs", "job list");
  line.AddRemoteCommand(job, "list", "List the jobs", "job list", ListJobs);
  const auto add = [&](const std::string& name, const std::string& help,
                       RemoteAction action,
                       const std::string& more = "") -> CLI::App& {
    CLI::App& command = line.AddRemoteCommand(
        job, name, help, "job " + name + " job_202601311200_0001" + more,
        action);
    command.add_option("ID", line.flags.job_id, "The job")->required();
    return command;
  };
  const auto add_task = [&line](CLI::App& command) {
    command.add_option(
        "TASK", line.flags.task,
        "Only this task: a map's number, r and a reduce's, or an ID");
  };
  add("status", "Show a job's state and counters", ShowJob);
  add("wait", "Wait until a job ends", WaitForJob);
  add_task(add("tasks", "List a job's tasks and attempts", ListTasks));
  CLI::App& logs =
      add("logs", "Print what a job's tasks logged", ShowLogs, " 7");
  add_task(logs);
  logs.add_flag("-f,--follow", line.flags.follow,
                "Keep printing until the job, or the task, ends")
      ->excludes("--json");
  logs.add_flag("--stdout", line.flags.only_stdout,
                "Only the standard output of attempts that succeeded, bare")
      ->excludes(logs.add_flag("--stderr", line.flags.only_stderr,
                               "Only standard error, bare"));
  add_task(add("explain", "Say why tasks wait, and why each ran where it did",
               ExplainJob));
  add("kill", "Kill a job", KillJob);
  add("retry", "Run again what did not succeed in a failed or killed job",
      RetryJob)
      .add_flag("--wait", line.flags.wait, "Wait until the job ends");
  add("priority", "Change a job's priority", SetPriority, " HIGH")
      .add_option("LEVEL", line.flags.job.priority,
                  "VERY_HIGH, HIGH, NORMAL, LOW or VERY_LOW")
      ->required()
      ->check(Accepting(ParsePriority));
}

void AddSplitsCommands(CommandLine& line) {
  CLI::App& splits = line.AddGroup(
      "splits", "Read and write Hadoop's split files", "splits show staging");
  CLI::App& show =
      line.AddCommand(splits, "show", "List the splits in a staging directory",
                      "splits show staging --json", ShowSplits);
  show.add_option("DIR", line.flags.directory, "The staging directory")
      ->required();
  show.add_flag("--all", line.flags.decode_all,
                "In JSON, also describe splits that are not plain file ranges");
  line.AddJsonFlag(show);

  CLI::App& plan = line.AddCommand(
      splits, "plan", "Write a staging directory",
      "splits plan --input logs/ --split-size 16M --out staging",
      PlanSplitsInto);
  AddInputFlags(line, plan, "--input,INPUT");
  plan.add_option("--out", line.flags.directory, "Where to write")
      ->type_name("DIR")
      ->check(NotEmpty())
      ->required();
  plan.add_flag("--largest-first", line.flags.job.input.largest_first,
                "Order the splits as Hadoop does");
  line.AddJsonFlag(plan);
}

}  // namespace jobtracker::cli
