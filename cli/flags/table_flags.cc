// The commands about tables.

#include <cstdlib>
#include <string>

#include "absl/status/status.h"
#include "cli/flags/command_line.h"

namespace jobtracker::cli {
namespace {

void AddLayoutFlags(Flags& flags, CLI::App& command) {
  command.add_option("--columns", flags.columns, "name:type,name:type")
      ->type_name("C")
      ->required();
  command
      .add_option("--serde-property", flags.serde_properties,
                  "Such as field.delim=,")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
}

}  // namespace

void AddMetastoreFlag(Flags& flags, CLI::App& command) {
  command
      .add_option("--metastore", flags.job.tables.metastore,
                  "The Hive Metastore [$JOBTRACKER_METASTORE]")
      ->type_name("thrift://HOST:PORT");
}

CLI::Option* AddFilterFlag(Flags& flags, CLI::App& command) {
  return command
      .add_option("--filter", flags.job.tables.filter,
                  R"(Only these partitions, such as 'pdate="2014-03-09"')")
      ->type_name("EXPR");
}

CLI::Option* AddPartitionFlag(Flags& flags, CLI::App& command) {
  return command
      .add_option("--partition", flags.job.tables.partition,
                  "Once for each key; keys left out come from each record")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
}

void AddTableCommands(CommandLine& line) {
  Flags& flags = line.flags;
  // CLI11 would apply a variable for every command, also after the flag.
  if (const char* address = std::getenv("JOBTRACKER_METASTORE"))
    flags.job.tables.metastore = address;
  CLI::App& table = line.AddGroup("table", "Make, read and write Hive tables",
                                  "table read sales.orders");
  const auto add = [&](const std::string& name, const std::string& help,
                       absl::Status (*action)(const Flags&),
                       const std::string& more = "") -> CLI::App& {
    CLI::App& command = line.AddCommand(
        table, name, help, "table " + name + " sales.orders" + more, action);
    command.add_option("TABLE", flags.table, "DB.TABLE")->required();
    AddMetastoreFlag(flags, command);
    line.AddJsonFlag(command);
    return command;
  };

  CLI::App& create = add(
      "create", "Make a text table, and its database if need be", CreateTable,
      " --columns id:bigint,item:string --partitioned-by day:date");
  AddLayoutFlags(flags, create);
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

  add("describe", "Show a table's columns and format", DescribeTable);
  AddFilterFlag(flags,
                add("partitions", "List a table's partitions", ListPartitions));

  CLI::App& read = add("read", "Print a table's records as JSON Lines",
                       ReadTable, " --filter 'day >= 2026-01-01'");
  AddFilterFlag(flags, read);
  CLI::App& write =
      add("write", "Add JSON Lines from standard input to a table", WriteTable,
          " --partition day=2026-01-31 <orders.jsonl");
  AddPartitionFlag(flags, write);
  CLI::App& drop = add("drop", "Drop a table, and keep its data", DropTable);
  drop.add_flag("--delete-data", flags.delete_data,
                "Remove the table's directory too");
  for (CLI::App* command : {&read, &write, &drop})
    AddDefinitionFlag(flags, *command);

  CLI::App& decode = line.AddCommand(
      table, "decode", "Turn Hive's text on standard input into JSON Lines",
      "table decode --columns id:int,item:string <000000_0", DecodeTable);
  AddLayoutFlags(flags, decode);
  line.AddJsonFlag(decode);
}

}  // namespace jobtracker::cli
