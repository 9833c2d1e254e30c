#include "cli/flags/command_line.h"

#include <vector>

#include "base/address.h"
#include "cli/terminal/output.h"

namespace jobtracker::cli {
namespace {

constexpr int kExitFailure = 1;
constexpr int kExitUsage = 2;

std::string Example(const std::string& arguments) {
  return "\nExample:\n  jobtracker " + arguments;
}

int ExplainUsage(const CLI::App& app, const CLI::ParseError& error) {
  std::string path = "jobtracker";
  const CLI::App* command = &app;
  while (!command->get_subcommands().empty()) {
    command = command->get_subcommands().front();
    path += " " + command->get_name();
  }
  // CLI11 would complain of what is missing, and not of the word in its
  // place.
  const std::vector<std::string> unknown = app.remaining(true);
  Tell(absl::StrCat(
      path, ": ",
      unknown.empty() ? error.what()
                      : "'" + unknown.front() + "' is not expected here",
      unknown.empty() || command->get_option_no_throw("--mapper") == nullptr
          ? ""
          : "; a command of several words needs quotes",
      "\nSee `", path, " --help`."));
  return kExitUsage;
}

}  // namespace

CLI::Validator NotEmpty() {
  return {
      [](const std::string& text) { return text.empty() ? "it is empty" : ""; },
      ""};
}

CLI::App& CommandLine::AddCommand(CLI::App& parent, const std::string& name,
                                  const std::string& help,
                                  const std::string& example,
                                  const Action& action) {
  CLI::App& command = *parent.add_subcommand(name, help);
  command.footer(Example(example));
  command.callback([this, action] { chosen = action; });
  return command;
}

CLI::App& CommandLine::AddRemoteCommand(CLI::App& parent,
                                        const std::string& name,
                                        const std::string& help,
                                        const std::string& example,
                                        RemoteAction action) {
  CLI::App& command =
      AddCommand(parent, name, help, example,
                 [action](const Flags& parsed) -> absl::Status {
                   ASSIGN_OR_RETURN(const auto tracker, Connect(parsed));
                   return action(parsed, *tracker);
                 });
  AddConnectionFlags(command);
  AddJsonFlag(command);
  return command;
}

CLI::App& CommandLine::AddGroup(const std::string& name,
                                const std::string& help,
                                const std::string& example) {
  return *app.add_subcommand(name, help)
              ->require_subcommand(1)
              ->footer(Example(example));
}

void CommandLine::AddHadoopFlag(CLI::App& command) {
  command
      .add_option(
          "--hadoop-classpath", flags.worker.hadoop_classpath,
          "Run Java jobs too, with these jars: what `hadoop classpath` prints")
      ->type_name("CP")
      ->check(NotEmpty());
}

void CommandLine::AddJsonFlag(CLI::App& command) {
  command.add_flag("--json", flags.json, "Print JSON");
}

void CommandLine::AddConnectionFlags(CLI::App& command) {
  command
      .add_option(
          "--access", flags.connection.access_file,
          "The access file [$JOBTRACKER_ACCESS, else the one in the default "
          "state directory]")
      ->type_name("FILE");
  command
      .add_option("--tracker", flags.connection.tracker,
                  "Use this address, not the access file's")
      ->type_name("HOST:PORT")
      ->check(Accepting(ParseHostPort));
}

int Main(int argc, char** argv) {
  CommandLine line;
  CLI::App& app = line.app;
  app.set_version_flag("--version", "jobtracker " JOBTRACKER_VERSION);
  app.require_subcommand(1);
  app.footer(Example("run --input /var/log/dpkg.log --mapper 'wc -l'"));
  app.get_formatter()->column_width(30);
  // Flags for reaching the tracker may also come before the command.
  line.AddConnectionFlags(app);
  for (const auto add : {AddRunAndSubmit, AddServe, AddWorker, AddJobCommands,
                         AddClusterCommands, AddCredentialCommands,
                         AddSplitsCommands, AddTableCommands, AddSim})
    add(line);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& done) {
    return app.exit(done);
  } catch (const CLI::ParseError& error) {
    return ExplainUsage(app, error);
  }
  absl::Status status = line.chosen(line.flags);
  status.Update(FinishPrinting());
  if (status.ok()) return 0;
  Tell(absl::StrCat("jobtracker: ", status.message()));
  return kExitFailure;
}

}  // namespace jobtracker::cli
