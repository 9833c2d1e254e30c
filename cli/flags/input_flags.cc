// The flags that name a job's input, and the commands that look at input.

#include <string>

#include "base/text.h"
#include "cli/commands/files_commands.h"
#include "cli/commands/splits_commands.h"
#include "cli/flags/command_line.h"

namespace jobtracker::cli {
namespace {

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
