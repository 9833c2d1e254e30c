// The commands that make a job: `run` and `submit`.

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
#include "cli/commands/submit_commands.h"
#include "cli/flags/command_line.h"
#include "splitmeta/ids.h"

namespace jobtracker::cli {
namespace {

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

}  // namespace jobtracker::cli
