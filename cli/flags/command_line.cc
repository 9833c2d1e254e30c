#include "cli/flags/command_line.h"

#include <cstdlib>
#include <utility>
#include <variant>

#include "base/address.h"
#include "client/planning/job_request.h"

namespace jobtracker::cli {
namespace {

absl::StatusOr<std::monostate> CheckDefinition(const std::string& text) {
  JobConf scratch;
  RETURN_IF_ERROR(ApplyDefinitions({&text, 1}, scratch));
  return std::monostate();
}

}  // namespace

std::string HelpExample(const std::string& arguments) {
  return "\nExample:\n  jobtracker " + arguments;
}

CLI::Validator NotEmpty() {
  return {
      [](const std::string& text) { return text.empty() ? "it is empty" : ""; },
      ""};
}

void AddHadoopFlag(CLI::App& command, std::string& classpath) {
  command
      .add_option(
          "--hadoop-classpath", classpath,
          "Run Java jobs too, with these jars: what `hadoop classpath` prints")
      ->type_name("CP")
      ->check(NotEmpty());
}

void AddJsonFlag(CLI::App& command, bool& json) {
  command.add_flag("--json", json, "Print JSON");
}

void AddFileFlag(CLI::App& command, std::vector<std::string>& files,
                 const std::string& help) {
  command.add_option("--file", files, help)
      ->type_name("PATH")
      ->check(NotEmpty());
}

void AddDefinitionFlag(CLI::App& command,
                       std::vector<std::string>& definitions) {
  command
      .add_option("-D", definitions, "Set a Hadoop key, in old or new spelling")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false)
      ->check(Accepting(CheckDefinition));
}

void AddMetastoreFlags(CLI::App& command, MetastoreAccess& metastore) {
  const auto add = [&command](const char* flag, const char* variable,
                              const char* help, std::string& value) {
    // Not CLI11's envname(): that applies the variable for every command of a
    // group, and so can overwrite the flag's value.
    if (const char* given = std::getenv(variable)) value = given;
    return command.add_option(
        flag, value,
        absl::StrCat(help, "; overrides hive-site.xml [$", variable, "]"));
  };
  add("--metastore", "JOBTRACKER_METASTORE", "The Hive Metastore",
      metastore.address)
      ->type_name("thrift://HOST:PORT");
  add("--metastore-principal", "JOBTRACKER_METASTORE_PRINCIPAL",
      "Its Kerberos principal, such as hive/_HOST@REALM", metastore.principal)
      ->type_name("NAME");
}

CLI::Option* AddColumnsFlag(CLI::App& command, ColumnNames& names) {
  return AddParsed(command, "--columns", ParseColumnNames, names,
                   "Of a table, a Parquet file or an ORC file, read only these")
      ->type_name("A,B");
}

CLI::Option* AddFilterFlag(CLI::App& command, std::string& filter) {
  return command
      .add_option("--filter", filter,
                  R"(Only these partitions, such as 'pdate="2014-03-09"')")
      ->type_name("EXPR");
}

CLI::Option* AddPartitionFlag(CLI::App& command,
                              std::vector<std::string>& partition) {
  return command
      .add_option("--partition", partition,
                  "Once for each key; keys left out come from each record")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
}

CLI::App& CommandLine::AddCommand(CLI::App& parent, const std::string& name,
                                  const std::string& help,
                                  const std::string& example, Action action) {
  CLI::App& command = *parent.add_subcommand(name, help);
  command.footer(HelpExample(example));
  command.callback([this, action = std::move(action)] { chosen_ = action; });
  return command;
}

CLI::App& CommandLine::AddGroup(const std::string& name,
                                const std::string& help,
                                const std::string& example) {
  return *root_.add_subcommand(name, help)
              ->require_subcommand(1)
              ->footer(HelpExample(example));
}

void CommandLine::AddConnectionFlags(CLI::App& command) {
  command
      .add_option(
          "--access", connection_.access_file,
          "The access file [$JOBTRACKER_ACCESS, else the one in the default "
          "state directory]")
      ->type_name("FILE");
  command
      .add_option("--tracker", connection_.tracker,
                  "Use this address, not the access file's")
      ->type_name("HOST:PORT")
      ->check(Accepting(ParseHostPort));
}

}  // namespace jobtracker::cli
