// Helpers for declaring commands and their flags. Only this folder sees CLI11.

#ifndef CLI_FLAGS_COMMAND_LINE_H_
#define CLI_FLAGS_COMMAND_LINE_H_

#include <CLI/CLI.hpp>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "catalog/metastore_access.h"
#include "catalog/schema.h"
#include "cli/commands/remote.h"
#include "client/planning/job_request.h"
#include "worker/resources/offer.h"

namespace jobtracker::cli {

inline constexpr const char* kExampleJobId = "job_202601311200_0001";

// Adds an option whose text `parse` turns into `value`. An error from `parse`
// is a usage error.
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

// For an option that is kept as text: accepts it if `parse` does.
template <typename Parse>
CLI::Validator Accepting(Parse parse) {
  return {[parse](const std::string& text) {
            return std::string(parse(text).status().message());
          },
          ""};
}

// Rejects an empty value, which mostly comes from a shell variable that was not
// set.
CLI::Validator NotEmpty();

// The end of a command's --help.
std::string HelpExample(const std::string& arguments);

// Flags that several commands have.
void AddJsonFlag(CLI::App& command, bool& json);
void AddHadoopFlag(CLI::App& command, std::string& classpath);
void AddDefinitionFlag(CLI::App& command,
                       std::vector<std::string>& definitions);
void AddFileFlag(CLI::App& command, std::vector<std::string>& files,
                 const std::string& help);
void AddMetastoreFlags(CLI::App& command, MetastoreAccess& metastore);
// Adds a flag whose value is one of a few words.
template <typename Enum>
CLI::Option* AddChoice(CLI::App& command, const std::string& name,
                       std::vector<std::pair<std::string, Enum>> choices,
                       std::function<void(Enum)> set, const std::string& help) {
  std::vector<std::string> words;
  for (const auto& [word, value] : choices) words.push_back(word);
  return command
      .add_option_function<std::string>(
          name,
          [choices, set](const std::string& chosen) {
            for (const auto& [word, value] : choices) {
              if (word == chosen) set(value);
            }
          },
          help)
      ->transform(CLI::IsMember(words, CLI::ignore_case));
}

CLI::Option* AddColumnsFlag(CLI::App& command, ColumnNames& names);
CLI::Option* AddFilterFlag(CLI::App& command, std::string& filter);
CLI::Option* AddPartitionFlag(CLI::App& command,
                              std::vector<std::string>& partition);

// The tree of commands, and the structs that their flags are parsed into.
class CommandLine {
 public:
  using Action = std::function<absl::Status()>;
  template <typename Flags>
  using RemoteAction = absl::Status (*)(const Flags&, Connection&);

  CLI::App& root() { return root_; }

  // A struct for the flags of one command or group. It lives as long as this.
  template <typename Flags>
  Flags& NewFlags() {
    return *static_cast<Flags*>(
        flags_.emplace_back(std::make_shared<Flags>()).get());
  }

  // `example` is the arguments after "jobtracker".
  CLI::App& AddGroup(const std::string& name, const std::string& help,
                     const std::string& example);
  CLI::App& AddCommand(CLI::App& parent, const std::string& name,
                       const std::string& help, const std::string& example,
                       Action action);

  // Adds a command that gets a connection to the tracker, with the flags of
  // RemoteFlags, from which `Flags` derives.
  template <typename Flags>
  CLI::App& AddRemoteCommand(CLI::App& parent, const std::string& name,
                             const std::string& help,
                             const std::string& example, Flags& flags,
                             RemoteAction<Flags> action) {
    CLI::App& command = AddCommand(
        parent, name, help, example, [this, &flags, action]() -> absl::Status {
          flags.connection = connection_;
          ASSIGN_OR_RETURN(const auto tracker, Connect(flags.connection));
          return action(flags, *tracker);
        });
    AddConnectionFlags(command);
    AddJsonFlag(command, flags.json);
    return command;
  }

  // --access and --tracker may also come before the command, so they are parsed
  // into one place.
  void AddConnectionFlags(CLI::App& command);
  const ConnectionOptions& connection() const { return connection_; }

  // Call after parsing.
  absl::Status RunChosenCommand() const { return chosen_(); }

 private:
  CLI::App root_{"Runs batch jobs where their data already is.", "jobtracker"};
  std::vector<std::shared_ptr<void>> flags_;
  ConnectionOptions connection_;
  Action chosen_;
};

// In submit_flags.cc.
void AddRun(CommandLine& line);
void AddSubmit(CommandLine& line);

// In job_flags.cc.
void AddJobCommands(CommandLine& line);

// In input_flags.cc.
// Returns the group of flags of which exactly one must be given.
CLI::App& AddInputFlags(CLI::App& command, const std::string& paths_name,
                        InputRequest& request, std::string& staging_dir);
void AddSplitsCommands(CommandLine& line);
void AddFilesCommands(CommandLine& line);

// In resource_flags.cc.
void AddRequirementFlags(CLI::App& command, JobRequest& job);
void AddOfferFlags(CLI::App& worker, Offer& offer);

// In table_flags.cc.
void AddTableCommands(CommandLine& line);

// In cluster_flags.cc.
void AddServe(CommandLine& line);
void AddWorker(CommandLine& line);
void AddClusterCommands(CommandLine& line);
void AddCredentialCommands(CommandLine& line);
void AddSim(CommandLine& line);

}  // namespace jobtracker::cli

#endif  // CLI_FLAGS_COMMAND_LINE_H_
