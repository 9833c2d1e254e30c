// The commands about jobs and their input.

#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "base/limits.h"
#include "base/text.h"
#include "base/variables.h"
#include "cli/commands/files_commands.h"
#include "cli/commands/job_commands.h"
#include "cli/commands/list_command.h"
#include "cli/commands/splits_commands.h"
#include "cli/commands/submit_commands.h"
#include "cli/flags/command_line.h"
#include "splitmeta/ids.h"

namespace jobtracker::cli {
namespace {

constexpr const char* kExampleJobId = "job_202601311200_0001";

absl::StatusOr<int64_t> ParseSplitSize(absl::string_view text) {
  ASSIGN_OR_RETURN(const int64_t size, ParseSize(text));
  if (size > 0) return size;
  return Invalid("it must be at least 1 byte");
}

void AddSkipMissingHostsFlag(CLI::App& command, bool& skip) {
  command.add_flag(
      "--skip-missing-hosts", skip,
      "Go on, with a warning, without node:// hosts that do not answer");
}

// Returns the group of flags of which exactly one must be given.
CLI::App& AddInputFlags(CLI::App& command, const std::string& paths_name,
                        InputRequest& request, std::string& staging_dir) {
  CLI::App& input = *command.add_option_group("Input", "Give one of these");
  input
      .add_option(paths_name, request.paths,
                  "Files, directories or globs, local, node:// or hdfs://")
      ->type_name("PATH")
      ->check(NotEmpty());
  input
      .add_option("--manifest", request.manifest,
                  R"(JSON Lines of {"path", "start", "length", "hosts"})")
      ->type_name("FILE")
      ->check(NotEmpty());
  input
      .add_option("--staging-dir", staging_dir,
                  "Splits that Hadoop or `splits plan` wrote")
      ->type_name("DIR")
      ->check(NotEmpty());
  input.require_option(1);
  AddParsed(command, "--split-size", ParseSplitSize, request.split_size,
            "The size of a split [the block size; 64M on a local disk]")
      ->type_name("SIZE")
      ->excludes("--manifest")
      ->excludes("--staging-dir");
  command
      .add_flag("--whole-files", request.whole_files, "Cut no file into splits")
      ->excludes("--manifest")
      ->excludes("--staging-dir")
      ->excludes("--split-size");
  AddParsed(command, "--combine", ParseSplitSize, request.combine.size,
            "Group small files into splits of this size, by host and by rack")
      ->type_name("SIZE")
      ->excludes("--staging-dir");
  command.add_flag("--recursive", request.recursive, "Read subdirectories too")
      ->excludes("--manifest")
      ->excludes("--staging-dir");
  AddSkipMissingHostsFlag(command, request.skip_missing_hosts);
  return input;
}

absl::StatusOr<v1::Records> ParseRecords(absl::string_view text) {
  v1::Records records;
  if (text == "csv") {
    records.set_kind(v1::Records::KIND_CSV);
  } else if (text == "nul") {
    records.set_kind(v1::Records::KIND_NUL);
  } else if (int lines = 0; absl::SimpleAtoi(text, &lines) && lines > 0) {
    records.set_lines(lines);
  } else if (text != "lines") {
    return Invalid("it must be lines, csv, nul or a number of lines");
  }
  return records;
}

// What a mapper gets on its standard input.
void AddReadingFlags(CLI::App& command, v1::CommandJob& job) {
  using Command = v1::CommandJob;
  const auto set_stdin = [&command, &job](Command::Stdin mode) {
    job.set_stdin_mode(mode);
    std::vector<const char*> excluded;
    if (mode == Command::STDIN_NONE) excluded = {"--columns", "--combine"};
    if (mode == Command::STDIN_RAW) {
      excluded = {"--combine",    "--header", "--input-table", "--records",
                  "--split-size", "--range",  "--each",        "--columns"};
    }
    for (const char* name : excluded) {
      if (command.count(name) == 0) continue;
      throw CLI::ValidationError(name, "it does not go with this --stdin");
    }
  };
  AddChoice<Command::Stdin>(
      command, "--stdin",
      {{"lines", Command::STDIN_LINES},
       {"raw", Command::STDIN_RAW},
       {"none", Command::STDIN_NONE}},
      set_stdin,
      "What the command reads: records, a whole file as it is stored, or "
      "nothing [lines]");
  command
      .add_option_function<std::string>(
          "--records",
          [&job](const std::string& text) {
            // Lines are the default, which any worker can read.
            if (text == "lines" || text == "1") return;
            *job.mutable_records() = ParseRecords(text).value_or(v1::Records());
          },
          "What a split never cuts: a line, a CSV record, text up to a NUL, or "
          "N lines [lines]")
      ->type_name("lines|csv|nul|N")
      ->check(Accepting(ParseRecords));
  AddChoice<Command::Header>(
      command, "--header",
      {{"skip", Command::HEADER_SKIP}, {"repeat", Command::HEADER_REPEAT}},
      std::bind_front(&Command::set_header, &job),
      "Drop each file's first record, or give it to every split");
  AddColumnsFlag(command, *job.mutable_columns())
      ->excludes("--header")
      ->excludes("--records");
}

void AddReduceFlags(CLI::App& command, JobRequest& job) {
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
      .add_option("--combiner", *job.command.mutable_combiner(),
                  "A command that shortens each map's sorted lines")
      ->type_name("CMD")
      ->check(NotEmpty())
      ->needs(reducer);
  command
      .add_flag_callback(
          "--total-order", [&job] { job.command.set_total_order(true); },
          "Give the reduces, one after another, their keys in order")
      ->needs(reducer);
}

void AddItemFlags(CLI::App& command, CLI::App& input, JobRequest& job) {
  CLI::Option* range =
      AddParsed(input, "--range", ParseNumberRange, job.range,
                "A task for each number, which is in $jobtracker_item")
          ->type_name("A-B");
  CLI::Option* each =
      input
          .add_option("--each", job.each,
                      "A task for each line, which is in $jobtracker_item; - "
                      "is standard input")
          ->type_name("FILE")
          ->check(NotEmpty());
  for (const char* name :
       {"--split-size", "--whole-files", "--combine", "--recursive",
        "--records", "--header", "--pin", "--columns"}) {
    command.get_option(name)->excludes(range, each);
  }
}

void AddTableFlags(CLI::App& command, CLI::App& input, TableRequest& tables) {
  CLI::Option* from = input
                          .add_option("--input-table", tables.input,
                                      "A Hive table, as JSON Lines")
                          ->type_name("DB.TABLE")
                          ->check(NotEmpty())
                          ->excludes(command.get_option("--header"),
                                     command.get_option("--records"));
  AddFilterFlag(command, tables.filter)->needs(from);
  CLI::Option* into =
      command
          .add_option("--output-table", tables.output,
                      "A Hive table for the last command's JSON Lines")
          ->type_name("DB.TABLE")
          ->check(NotEmpty())
          ->excludes("--output");
  AddPartitionFlag(command, tables.partition)->needs(into);
  AddMetastoreFlags(command, tables.metastore);
}

void AddFileFlag(CLI::App& command, std::vector<std::string>& files,
                 const std::string& help) {
  command.add_option("--file", files, help)
      ->type_name("PATH")
      ->check(NotEmpty());
}

absl::StatusOr<std::pair<std::string, std::string>> ParseVariable(
    absl::string_view text) {
  if (!absl::StrContains(text, '=')) {
    return Invalid("'", text, "' is not KEY=VALUE");
  }
  const std::pair<std::string, std::string> variable =
      absl::StrSplit(text, absl::MaxSplits('=', 1));
  RETURN_IF_ERROR(CheckVariable(variable.first, variable.second));
  return variable;
}

void AddEnvironmentFlag(CLI::App& command,
                        std::map<std::string, std::string>& environment) {
  const auto set = [&environment](const std::vector<std::string>& texts) {
    for (const std::string& text : texts) {
      auto [name, value] = *ParseVariable(text);
      environment[name] = std::move(value);
    }
  };
  command
      .add_option_function<std::vector<std::string>>(
          "--env", set, "Set a variable for the job's commands")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false)
      ->check(Accepting(ParseVariable));
}

absl::StatusOr<std::string> ParsePredecessor(absl::string_view text) {
  if (const auto id = ParseJobId(absl::StripAsciiWhitespace(text))) {
    return ToString(*id);
  }
  return Invalid("'", text, "' is not a job's ID, such as ", kExampleJobId);
}

absl::StatusOr<std::string> ParseKey(absl::string_view text) {
  if (!text.empty() && ToValidUtf8(text) == text) return std::string(text);
  return Invalid("it must be UTF-8, and not empty");
}

// What only `submit` has, since it is about the tracker's other jobs.
void AddPipelineFlags(CLI::App& submit, JobRequest& job) {
  const auto set_after = [&job](const std::vector<std::string>& texts) {
    for (const std::string& text : texts) {
      job.after.push_back(*ParsePredecessor(text));
    }
  };
  submit
      .add_option_function<std::vector<std::string>>(
          "--after", set_after,
          "Plan the input and start once this job has succeeded")
      ->type_name("ID")
      ->check(Accepting(ParsePredecessor));
  AddParsed(submit, "--key", ParseKey, job.key,
            "If you have a job with this key, print its ID and make no other")
      ->type_name("TEXT");
}

// The flags that `run` and `submit` share.
void AddJobRequestFlags(CLI::App& command, JobRequest& job) {
  using Command = v1::CommandJob;
  CLI::App& input =
      AddInputFlags(command, "--input", job.input, job.staging_dir);
  AddDefinitionFlag(command, job.definitions);
  CLI::Option* mapper =
      command
          .add_option("--mapper", *job.command.mutable_mapper(),
                      "The command that `sh -c` runs on each split; without "
                      "it, the Java job in --staging-dir runs")
          ->type_name("CMD")
          ->check(NotEmpty());
  AddReduceFlags(command, job);
  AddReadingFlags(command, job.command);
  command
      .add_option("--output", job.output,
                  "A new or empty directory for the part files")
      ->type_name("DIR")
      ->check(NotEmpty());
  AddChoice<Command::Compression>(
      command, "--compress",
      {{"gzip", Command::COMPRESSION_GZIP},
       {"zstd", Command::COMPRESSION_ZSTD}},
      std::bind_front(&Command::set_compression, &job.command),
      "Compress the part files")
      ->needs("--output");
  command
      .add_flag("--overwrite", job.overwrite,
                "Replace an earlier job's output, once the new one is whole")
      ->needs("--output");
  AddFileFlag(command, job.files,
              "Put a file or a directory in each task's directory");
  AddEnvironmentFlag(command, job.environment);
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
  AddRequirementFlags(command, job);
  command.add_flag("--pin", job.pin,
                   "Run each map only on a host that holds its split");
  AddTableFlags(command, input, job.tables);
  AddItemFlags(command, input, job);
  command.add_flag(
      "--dry-run", job.dry_run,
      "Check the flags and the input, show the splits, and run nothing");
  for (const char* name :
       {"--input", "--manifest", "--input-table", "--output-table", "--reducer",
        "--stdin", "--header", "--output", "--file", "--range", "--each",
        "--records", "--columns", "--env"}) {
    command.get_option(name)->needs(mapper);
  }
}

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

void AddShowSplits(CommandLine& line, CLI::App& splits) {
  ShowSplitsFlags& flags = line.NewFlags<ShowSplitsFlags>();
  CLI::App& show = line.AddCommand(
      splits, "show", "List the splits in a staging directory",
      "splits show staging --json", [&flags] { return ShowSplits(flags); });
  show.add_option("DIR", flags.directory, "The staging directory")->required();
  show.add_flag("--all", flags.decode_all,
                "In JSON, also describe splits that are not plain file ranges");
  AddJsonFlag(show, flags.json);
}

void AddPlanSplits(CommandLine& line, CLI::App& splits) {
  PlanSplitsFlags& flags = line.NewFlags<PlanSplitsFlags>();
  CLI::App& plan = line.AddCommand(
      splits, "plan", "Write a staging directory",
      "splits plan --input logs/ --split-size 16M --out staging",
      [&line, &flags] {
        flags.connection = line.connection();
        return PlanSplitsInto(flags);
      });
  AddInputFlags(plan, "--input,INPUT", flags.input, flags.staging_dir);
  AddDefinitionFlag(plan, flags.definitions);
  plan.add_option("--out", flags.out, "Where to write")
      ->type_name("DIR")
      ->check(NotEmpty())
      ->required();
  plan.add_flag("--largest-first", flags.input.largest_first,
                "Order the splits as Hadoop does");
  AddJsonFlag(plan, flags.json);
  line.AddConnectionFlags(plan);
}

}  // namespace

void AddRun(CommandLine& line) {
  RunFlags& flags = line.NewFlags<RunFlags>();
  CLI::App& run = line.AddCommand(
      line.root(), "run", "Run one job on this machine",
      "run --input logs/ --mapper 'wc -l'", [&flags] { return Run(flags); });
  AddJobRequestFlags(run, flags.job);
  AddJsonFlag(run, flags.json);
  run.add_option("--workers", flags.workers, "How many workers [1]")
      ->check(CLI::Range(1, 256));
  run.add_option("--slots", flags.slots,
                 "Slots for each worker [its share of the cores]")
      ->check(CLI::Range(1, kMaxSlots));
  AddHadoopFlag(run, flags.hadoop_classpath);
}

void AddSubmit(CommandLine& line) {
  SubmitFlags& flags = line.NewFlags<SubmitFlags>();
  CLI::App& submit = line.AddCommand(
      line.root(), "submit", "Send a job to a tracker, and print its ID",
      "submit --input logs/ --mapper 'wc -l' --output counts --wait",
      [&line, &flags] {
        flags.connection = line.connection();
        return Submit(flags);
      });
  AddJobRequestFlags(submit, flags.job);
  AddPipelineFlags(submit, flags.job);
  AddJsonFlag(submit, flags.json);
  submit.add_flag("--wait", flags.wait, "Wait until the job ends");
  line.AddConnectionFlags(submit);
}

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

void AddFilesCommands(CommandLine& line) {
  FilesFlags& flags = line.NewFlags<FilesFlags>();
  CLI::App& files = line.AddGroup("files", "List and print what a job can read",
                                  "files list 'node://*/var/log/app'");
  const auto add = [&](const std::string& name, const std::string& help,
                       const std::string& path,
                       absl::Status (*action)(const FilesFlags&)) -> CLI::App& {
    CLI::App& command =
        line.AddCommand(files, name, help, "files " + name + " " + path,
                        [&line, &flags, action] {
                          flags.connection = line.connection();
                          return action(flags);
                        });
    command
        .add_option("PATH", flags.paths,
                    "Files, directories or globs, local, node:// or hdfs://")
        ->check(NotEmpty())
        ->required();
    command.add_flag("--recursive", flags.recursive, "Go into subdirectories");
    AddSkipMissingHostsFlag(command, flags.skip_missing_hosts);
    AddDefinitionFlag(command, flags.definitions);
    line.AddConnectionFlags(command);
    return command;
  };
  AddJsonFlag(add("list", "List files, with their lengths and hosts",
                  "'node://*/var/log/app/*.gz'", ListFiles),
              flags.json);
  CLI::App& cat = add(
      "cat",
      "Print the bytes of the files that a job would read, as they are stored",
      "node://node3/srv/results/day1", CatFiles);
  CLI::Option* rows = cat.add_flag(
      "--rows", flags.rows, "Print the rows of Parquet or ORC, as JSON Lines");
  AddColumnsFlag(cat, flags.columns)->needs(rows);
  AddJsonFlag(add("schema", "Show the columns of Parquet or ORC files",
                  "orders.parquet", ShowSchemas),
              flags.json);
}

void AddSplitsCommands(CommandLine& line) {
  CLI::App& splits = line.AddGroup(
      "splits", "Read and write Hadoop's split files", "splits show staging");
  AddShowSplits(line, splits);
  AddPlanSplits(line, splits);
}

}  // namespace jobtracker::cli
