// What the commands and flags are declared with. Only this folder sees CLI11.

#ifndef CLI_FLAGS_COMMAND_LINE_H_
#define CLI_FLAGS_COMMAND_LINE_H_

#include <CLI/CLI.hpp>
#include <functional>
#include <string>

#include "absl/status/status.h"
#include "cli/commands/commands.h"

namespace jobtracker::cli {

// An option whose text `parse` turns into a value, or explains.
template <typename Parse, typename T>
CLI::Option* AddParsed(CLI::App& command, const std::string& name, Parse parse,
                       T& value, const std::string& help) {
  return command.add_option_function<std::string>(
      name,
      [name, parse, &value](const std::string& text) {
        const auto parsed = parse(text);
        if (!parsed.ok()) {
          throw CLI::ValidationError(name,
                                     std::string(parsed.status().message()));
        }
        value = *parsed;
      },
      help);
}

// For an option that stays text: accepts what `parse` does.
template <typename Parse>
CLI::Validator Accepting(Parse parse) {
  return {[parse](const std::string& text) {
            return std::string(parse(text).status().message());
          },
          ""};
}

// An empty value is mostly a shell variable that was not set.
CLI::Validator NotEmpty();

using Action = std::function<absl::Status(const Flags&)>;
using RemoteAction = absl::Status (*)(const Flags&, Connection&);

struct CommandLine {
  // `example` is the words after "jobtracker".
  CLI::App& AddGroup(const std::string& name, const std::string& help,
                     const std::string& example);
  CLI::App& AddCommand(CLI::App& parent, const std::string& name,
                       const std::string& help, const std::string& example,
                       const Action& action);
  // One that calls the tracker and reports.
  CLI::App& AddRemoteCommand(CLI::App& parent, const std::string& name,
                             const std::string& help,
                             const std::string& example, RemoteAction action);
  void AddJsonFlag(CLI::App& command);
  void AddHadoopFlag(CLI::App& command);
  void AddConnectionFlags(CLI::App& command);

  CLI::App app{"Runs batch jobs where their data already is.", "jobtracker"};
  Flags flags;
  Action chosen;
};

// In job_flags.cc.
void AddRunAndSubmit(CommandLine& line);
void AddJobCommands(CommandLine& line);
void AddSplitsCommands(CommandLine& line);
void AddTableCommands(CommandLine& line);

// Flags that jobs and `table` share.
void AddDefinitionFlag(Flags& flags, CLI::App& command);
void AddMetastoreFlag(Flags& flags, CLI::App& command);
CLI::Option* AddFilterFlag(Flags& flags, CLI::App& command);
CLI::Option* AddPartitionFlag(Flags& flags, CLI::App& command);

// In cluster_flags.cc.
void AddServe(CommandLine& line);
void AddWorker(CommandLine& line);
void AddClusterCommands(CommandLine& line);
void AddCredentialCommands(CommandLine& line);
void AddSim(CommandLine& line);

}  // namespace jobtracker::cli

#endif  // CLI_FLAGS_COMMAND_LINE_H_
