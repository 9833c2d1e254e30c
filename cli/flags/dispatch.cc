#include "cli/flags/dispatch.h"

#include <string>
#include <vector>

#include "cli/exit_status.h"
#include "cli/flags/command_line.h"
#include "cli/terminal/output.h"

namespace jobtracker::cli {
namespace {

int ExplainUsage(const CLI::App& app, const CLI::ParseError& error) {
  std::string path = "jobtracker";
  const CLI::App* command = &app;
  while (!command->get_subcommands().empty()) {
    command = command->get_subcommands().front();
    path += " " + command->get_name();
  }
  // For a misspelt argument, CLI11 would only say what is missing. Name the
  // unexpected argument instead.
  const std::vector<std::string> unknown = app.remaining(true);
  PrintToStderr(absl::StrCat(
      path, ": ",
      unknown.empty() ? error.what()
                      : "'" + unknown.front() + "' is not expected here",
      unknown.empty() || unknown.front().starts_with("--") ||
              command->get_option_no_throw("--mapper") == nullptr
          ? ""
          : "; a command of several words needs quotes",
      "\nSee `", path, " --help`."));
  return kExitUsage;
}

}  // namespace

int ParseAndRun(int argc, char** argv) {
  CommandLine line;
  CLI::App& app = line.root();
  app.set_version_flag("--version", "jobtracker " JOBTRACKER_VERSION);
  app.require_subcommand(1);
  app.footer(HelpExample("run --input /var/log/dpkg.log --mapper 'wc -l'"));
  app.get_formatter()->column_width(30);
  line.AddConnectionFlags(app);
  for (const auto add :
       {AddRun, AddSubmit, AddServe, AddWorker, AddJobCommands,
        AddClusterCommands, AddCredentialCommands, AddFilesCommands,
        AddSplitsCommands, AddTableCommands, AddSim}) {
    add(line);
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& done) {
    return app.exit(done);
  } catch (const CLI::ParseError& error) {
    return ExplainUsage(app, error);
  }
  absl::Status status = line.RunChosenCommand();
  status.Update(FlushStdout());
  if (status.ok()) return 0;
  PrintToStderr(absl::StrCat("jobtracker: ", status.message()));
  return ExitStatusOf(status);
}

}  // namespace jobtracker::cli
