// The commands about tables.

#include <string>

#include "absl/status/status.h"
#include "cli/commands/partition_commands.h"
#include "cli/commands/table_commands.h"
#include "cli/flags/command_line.h"

namespace jobtracker::cli {
namespace {

void AddLayoutFlags(CLI::App& command, LayoutFlags& flags) {
  command.add_option("--columns", flags.columns, "name:type,name:type")
      ->type_name("C")
      ->required();
  command
      .add_option("--serde-property", flags.serde_properties,
                  "Such as field.delim=,")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
}

// Adds a command that takes a table's name.
template <typename Flags>
CLI::App& AddTableCommand(CommandLine& line, CLI::App& group,
                          const std::string& name, const std::string& help,
                          const std::string& more, Flags& flags,
                          absl::Status (*action)(const Flags&)) {
  CLI::App& command = line.AddCommand(
      group, name, help, "table " + name + " sales.orders" + more,
      [&flags, action] { return action(flags); });
  command.add_option("TABLE", flags.table, "DB.TABLE")->required();
  AddMetastoreFlags(command, flags.metastore);
  AddJsonFlag(command, flags.json);
  return command;
}

void AddCreateTable(CommandLine& line, CLI::App& group) {
  CreateTableFlags& flags = line.NewFlags<CreateTableFlags>();
  CLI::App& create = AddTableCommand(
      line, group, "create", "Make a table, and its database if need be",
      " --columns id:bigint,item:string --partitioned-by day:date", flags,
      CreateTable);
  AddLayoutFlags(create, flags.layout);
  AddChoice<v1::TableFormat>(
      create, "--stored-as",
      {{"text", v1::TABLE_FORMAT_TEXT},
       {"parquet", v1::TABLE_FORMAT_PARQUET},
       {"orc", v1::TABLE_FORMAT_ORC}},
      [&flags](v1::TableFormat format) { flags.layout.format = format; },
      "The format of its files [text]");
  create
      .add_option("--partitioned-by", flags.partition_keys,
                  "name:type,name:type")
      ->type_name("C");
  create
      .add_option("--property", flags.table_properties,
                  "Such as skip.header.line.count=1")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
  create
      .add_option("--location", flags.location,
                  "Its directory [one in the warehouse]")
      ->type_name("DIR");
}

void AddDecodeTable(CommandLine& line, CLI::App& group) {
  LayoutFlags& flags = line.NewFlags<LayoutFlags>();
  CLI::App& decode = line.AddCommand(
      group, "decode", "Turn Hive's text on standard input into JSON Lines",
      "table decode --columns id:int,item:string <000000_0",
      [&flags] { return DecodeTable(flags); });
  AddLayoutFlags(decode, flags);
  // Accepted like everywhere else, though the output is always JSON.
  AddJsonFlag(decode, line.NewFlags<bool>());
}

void AddPartitionCommands(CommandLine& line, CLI::App& group) {
  PartitionFlags& flags = line.NewFlags<PartitionFlags>();
  const std::string example = " --partition day=2026-01-31";

  CLI::App& add = AddTableCommand(line, group, "add-partition",
                                  "Register a directory as a partition",
                                  example, flags, AddPartition);
  AddPartitionFlag(add, flags.partition)
      ->description("Once for each key")
      ->required();
  add.add_option("--location", flags.location,
                 "Its directory [TABLE_DIRECTORY/KEY=VALUE]")
      ->type_name("DIR");
  add.add_flag("--if-not-exists", flags.if_not_exists,
               "Succeed, and change nothing, if it exists");

  CLI::App& drop = AddTableCommand(line, group, "drop-partition",
                                   "Drop partitions, and keep their data",
                                   example, flags, DropPartition);
  AddPartitionFlag(drop, flags.partition)
      ->description("Once for each key; a key left out matches every value")
      ->required();
  drop.add_flag("--delete-data", flags.delete_data,
                "Remove their directories too");
  drop.add_flag("--if-exists", flags.if_exists, "Succeed if none matches");
  drop.add_flag("--dry-run", flags.dry_run,
                "Show what would be dropped, and change nothing");
  AddDefinitionFlag(drop, flags.definitions);

  CLI::App& repair = AddTableCommand(line, group, "repair",
                                     "Register a table's KEY=VALUE directories",
                                     " --dry-run", flags, RepairTable);
  repair.add_flag("--dry-run", flags.dry_run,
                  "Show what would be added, and change nothing");
  AddDefinitionFlag(repair, flags.definitions);
}

}  // namespace

void AddTableCommands(CommandLine& line) {
  TableFlags& flags = line.NewFlags<TableFlags>();
  CLI::App& group = line.AddGroup("table", "Make, read and write Hive tables",
                                  "table read sales.orders");
  const auto add = [&](const std::string& name, const std::string& help,
                       absl::Status (*action)(const TableFlags&),
                       const std::string& more = "") -> CLI::App& {
    return AddTableCommand(line, group, name, help, more, flags, action);
  };

  AddCreateTable(line, group);
  add("describe", "Show a table's columns and format", DescribeTable);
  AddFilterFlag(add("partitions", "List a table's partitions", ListPartitions),
                flags.filter);

  CLI::App& read = add("read", "Print a table's records as JSON Lines",
                       ReadTable, " --filter 'day >= 2026-01-01'");
  AddFilterFlag(read, flags.filter);
  AddColumnsFlag(read, flags.columns);
  CLI::App& write =
      add("write", "Add JSON Lines from standard input to a table", WriteTable,
          " --partition day=2026-01-31 <orders.jsonl");
  AddPartitionFlag(write, flags.partition);
  CLI::App& drop = add("drop", "Drop a table, and keep its data", DropTable);
  drop.add_flag("--delete-data", flags.delete_data,
                "Remove the table's directory too");
  for (CLI::App* command : {&read, &write, &drop}) {
    AddDefinitionFlag(*command, flags.definitions);
  }
  AddPartitionCommands(line, group);
  AddDecodeTable(line, group);
}

}  // namespace jobtracker::cli
