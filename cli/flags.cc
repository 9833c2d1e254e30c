// Every command and flag. No other file sees CLI11.

#include <CLI/CLI.hpp>
#include <algorithm>
#include <functional>
#include <string>
#include <thread>
#include <utility>
#include <variant>

#include "absl/strings/match.h"
#include "base/address.h"
#include "base/limits.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "client/access.h"
#include "scheduler/placement_policy.h"
#include "server/config.h"

namespace jobtracker::cli {
namespace {

constexpr int kExitFailure = 1;
constexpr int kExitUsage = 2;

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
CLI::Validator NotEmpty() {
  return {
      [](const std::string& text) { return text.empty() ? "it is empty" : ""; },
      ""};
}

absl::StatusOr<int64_t> ParseSplitSize(absl::string_view text) {
  ASSIGN_OR_RETURN(const int64_t size, ParseSize(text));
  if (size > 0) return size;
  return Invalid("it must be at least 1 byte");
}

absl::StatusOr<std::monostate> CheckDefinition(const std::string& text) {
  JobConf scratch;
  RETURN_IF_ERROR(Define({&text, 1}, scratch));
  return std::monostate();
}

absl::StatusOr<std::monostate> CheckStoreUrl(absl::string_view url) {
  if (absl::StartsWith(url, "postgresql://") ||
      absl::StartsWith(url, "postgres://")) {
    return std::monostate();
  }
  return Invalid("it must be a URL that starts with postgresql://");
}

class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", "jobtracker " JOBTRACKER_VERSION);
    app_.require_subcommand(1);
    app_.footer(Example("run --input /var/log/dpkg.log --mapper 'wc -l'"));
    app_.get_formatter()->column_width(30);
    // Flags for reaching the tracker may also come before the command.
    AddConnectionFlags(app_);
    AddRunAndSubmit();
    AddServe();
    AddWorker();
    AddJobCommands();
    AddClusterCommands();
    AddSplitsCommands();
    AddSim();
  }

  int Run(int argc, char** argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::Success& done) {
      return app_.exit(done);
    } catch (const CLI::ParseError& error) {
      return ExplainUsage(error);
    }
    absl::Status status = chosen_();
    status.Update(FinishPrinting());
    if (status.ok()) return 0;
    Tell(absl::StrCat("jobtracker: ", status.message()));
    return kExitFailure;
  }

 private:
  using Action = std::function<absl::Status(const Flags&)>;
  using RemoteAction = absl::Status (*)(const Flags&, Connection&);

  static std::string Example(const std::string& arguments) {
    return "\nExample:\n  jobtracker " + arguments;
  }

  int ExplainUsage(const CLI::ParseError& error) const {
    std::string path = "jobtracker";
    const CLI::App* command = &app_;
    while (!command->get_subcommands().empty()) {
      command = command->get_subcommands().front();
      path += " " + command->get_name();
    }
    // CLI11 would complain of what is missing, and not of the word in its
    // place.
    const std::vector<std::string> unknown = app_.remaining(true);
    Tell(absl::StrCat(path, ": ",
                      unknown.empty()
                          ? error.what()
                          : "'" + unknown.front() + "' is not expected here",
                      "\nSee `", path, " --help`."));
    return kExitUsage;
  }

  CLI::App& AddCommand(CLI::App& parent, const std::string& name,
                       const std::string& help, const std::string& example,
                       const Action& action) {
    CLI::App& command = *parent.add_subcommand(name, help);
    command.footer(Example(example));
    command.callback([this, action] {
      chosen_ = [this, action] { return action(flags_); };
    });
    return command;
  }

  CLI::App& AddRemoteCommand(CLI::App& parent, const std::string& name,
                             const std::string& help,
                             const std::string& example, RemoteAction action) {
    CLI::App& command =
        AddCommand(parent, name, help, example,
                   [action](const Flags& flags) -> absl::Status {
                     ASSIGN_OR_RETURN(const auto tracker, Connect(flags));
                     return action(flags, *tracker);
                   });
    AddConnectionFlags(command);
    AddJsonFlag(command);
    return command;
  }

  CLI::App& AddGroup(const std::string& name, const std::string& help,
                     const std::string& example) {
    return *app_.add_subcommand(name, help)
                ->require_subcommand(1)
                ->footer(Example(example));
  }

  void AddJsonFlag(CLI::App& command) {
    command.add_flag("--json", flags_.json, "Print JSON");
  }

  void AddConnectionFlags(CLI::App& command) {
    command
        .add_option(
            "--access", flags_.connection.access_file,
            "The access file [$JOBTRACKER_ACCESS, else the one in the default "
            "state directory]")
        ->type_name("FILE");
    command
        .add_option("--tracker", flags_.connection.tracker,
                    "Use this address, not the access file's")
        ->type_name("HOST:PORT")
        ->check(Accepting(ParseHostPort));
  }

  void AddInputFlags(CLI::App& command, const std::string& paths_name) {
    JobRequest& job = flags_.job;
    CLI::App& input = *command.add_option_group("Input", "Give one of these");
    input
        .add_option(paths_name, job.input.paths, "Files, directories or globs")
        ->type_name("PATH")
        ->check(NotEmpty());
    input
        .add_option("--manifest", job.input.manifest,
                    R"(JSON Lines of {"path", "start", "length", "hosts"})")
        ->type_name("FILE")
        ->check(NotEmpty());
    input
        .add_option("--staging-dir", job.staging_dir,
                    "Splits that Hadoop or `splits plan` wrote")
        ->type_name("DIR")
        ->check(NotEmpty());
    input.require_option(1);
    AddParsed(command, "--split-size", ParseSplitSize, job.input.split_size,
              "The size of a split of --input [64M]")
        ->type_name("SIZE")
        ->needs(input.get_option("--input"));
    command
        .add_option("-D", job.definitions,
                    "Set a Hadoop key, in old or new spelling")
        ->type_name("KEY=VALUE")
        ->allow_extra_args(false)
        ->check(Accepting(CheckDefinition));
  }

  void AddJobFlags(CLI::App& command) {
    using Command = v1::CommandJob;
    JobRequest& job = flags_.job;
    AddInputFlags(command, "--input");
    command
        .add_option("--mapper", *job.command.mutable_mapper(),
                    "The command that `sh -c` runs on each split")
        ->type_name("CMD")
        ->check(NotEmpty())
        ->required();
    command
        .add_option_function<std::string>(
            "--stdin",
            [&job](const std::string& mode) {
              job.command.set_stdin_mode(mode == "none" ? Command::STDIN_NONE
                                                        : Command::STDIN_LINES);
            },
            "What the command reads [lines]")
        ->check(CLI::IsMember({"lines", "none"}));
    command
        .add_option_function<std::string>(
            "--header",
            [&job](const std::string& mode) {
              job.command.set_header(mode == "skip" ? Command::HEADER_SKIP
                                                    : Command::HEADER_REPEAT);
            },
            "Drop each file's first line, or give it to every split")
        ->check(CLI::IsMember({"skip", "repeat"}));
    command
        .add_option("--output", job.output,
                    "A new directory for the part files")
        ->type_name("DIR")
        ->check(NotEmpty());
    command
        .add_option("--file", job.files, "Put a file in each task's directory")
        ->type_name("PATH");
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
    AddJsonFlag(command);
  }

  void AddRunAndSubmit() {
    CLI::App& run = AddCommand(app_, "run", "Run one job on this machine",
                               "run --input logs/ --mapper 'wc -l'", cli::Run);
    AddJobFlags(run);
    run.add_option("--workers", flags_.workers, "How many workers [1]")
        ->check(CLI::Range(1, 256));
    run.add_option("--slots", flags_.slots,
                   "Slots for each worker [its share of the cores]")
        ->check(CLI::Range(1, kMaxSlots));

    CLI::App& submit = AddCommand(
        app_, "submit", "Send a job to a tracker, and print its ID",
        "submit --input logs/ --mapper 'wc -l' --output counts --wait", Submit);
    AddJobFlags(submit);
    submit.add_flag("--wait", flags_.wait, "Wait until the job ends");
    AddConnectionFlags(submit);
  }

  void AddServe() {
    DaemonOptions& daemon = flags_.daemon;
    daemon.state_dir = DefaultStateDirectory();
    CLI::App& serve =
        AddCommand(app_, "serve", "Run the tracker",
                   "serve --state-dir /var/lib/jobtracker", Serve);
    serve
        .add_option(
            "--state-dir", daemon.state_dir,
            "For the store and the access file [~/.local/state/jobtracker]")
        ->type_name("DIR")
        ->check(NotEmpty());
    serve
        .add_option("--listen", daemon.listen,
                    "Port 0 picks one [" + daemon.listen + "]")
        ->type_name("HOST:PORT")
        ->check(Accepting(ParseHostPort));
    serve
        .add_option("--config", daemon.config_file,
                    "The configuration, in TOML")
        ->type_name("FILE");
    AddParsed(serve, "--worker-expiry", ParseWorkerExpiry, daemon.worker_expiry,
              "Give up on a worker that is silent this long [30s]")
        ->type_name("DURATION");
    serve
        .add_option("--store", daemon.store_url,
                    "Share state with standbys in PostgreSQL [SQLite in the "
                    "state directory]")
        ->type_name("URL")
        ->check(Accepting(CheckStoreUrl));
  }

  void AddWorker() {
    WorkerOptions& options = flags_.worker;
    options.host = ThisHostName();
    options.map_slots =
        static_cast<int>(std::max(1U, std::thread::hardware_concurrency()));
    options.work_dir = DefaultStateDirectory() + "/work";
    CLI::App& worker =
        AddCommand(app_, "worker", "Run a worker",
                   "worker --host node1 --rack /r1 --map-slots 8", Work);
    worker
        .add_option("--host", options.host,
                    "The name that splits know this machine by [its host name]")
        ->check(NotEmpty());
    worker.add_option("--rack", options.rack, "Its rack, such as /r1");
    worker
        .add_option("--map-slots", options.map_slots,
                    "Maps at once [its cores]")
        ->check(CLI::Range(0, kMaxSlots));
    worker
        .add_option("--reduce-slots", options.reduce_slots,
                    "Reduces at once [1]")
        ->check(CLI::Range(0, kMaxSlots));
    worker
        .add_option(
            "--work-dir", options.work_dir,
            "For tasks' directories and logs [~/.local/state/jobtracker/work]")
        ->type_name("DIR")
        ->check(NotEmpty());
    AddConnectionFlags(worker);
  }

  void AddJobCommands() {
    CLI::App& job = AddGroup("job", "Watch and steer jobs", "job list");
    AddRemoteCommand(job, "list", "List the jobs", "job list", ListJobs);
    const auto add = [&](const std::string& name, const std::string& help,
                         RemoteAction action,
                         const std::string& more = "") -> CLI::App& {
      CLI::App& command = AddRemoteCommand(
          job, name, help, "job " + name + " job_202601311200_0001" + more,
          action);
      command.add_option("ID", flags_.job_id, "The job")->required();
      return command;
    };
    const auto add_task = [this](CLI::App& command) {
      command.add_option("TASK", flags_.task,
                         "Only this task: its number or ID");
    };
    add("status", "Show a job's state and counters", ShowJob);
    add("wait", "Wait until a job ends", WaitForJob);
    add_task(add("tasks", "List a job's tasks and attempts", ListTasks));
    CLI::App& logs =
        add("logs", "Print what a job's tasks logged", ShowLogs, " 7");
    add_task(logs);
    logs.add_flag("--stdout", flags_.only_stdout,
                  "Only the standard output of attempts that succeeded, bare")
        ->excludes(logs.add_flag("--stderr", flags_.only_stderr,
                                 "Only standard error, bare"));
    add_task(add("explain", "Say why tasks wait, and why each ran where it did",
                 ExplainJob));
    add("kill", "Kill a job", KillJob);
    add("retry", "Run again what did not succeed in a failed or killed job",
        RetryJob)
        .add_flag("--wait", flags_.wait, "Wait until the job ends");
    add("priority", "Change a job's priority", SetPriority, " HIGH")
        .add_option("LEVEL", flags_.job.priority,
                    "VERY_HIGH, HIGH, NORMAL, LOW or VERY_LOW")
        ->required()
        ->check(Accepting(ParsePriority));
  }

  void AddClusterCommands() {
    CLI::App& cluster =
        AddGroup("cluster", "Watch and steer the cluster", "cluster status");
    const auto add = [&](const std::string& name, const std::string& help,
                         RemoteAction action,
                         const std::string& more = "") -> CLI::App& {
      return AddRemoteCommand(cluster, name, help, "cluster " + name + more,
                              action);
    };
    add("status", "Show the tracker, its slots and its load", ShowCluster);
    add("workers", "List the workers", ListWorkers);
    add("queues", "List the queues", ListQueues);
    add("drain", "Give a host no new tasks", DrainHost, " node7")
        .add_option("HOST", flags_.host, "The host")
        ->required();
    add("resume", "Give a drained host tasks again", ResumeHost, " node7")
        .add_option("HOST", flags_.host, "The host")
        ->required();
    add("reload", "Have the tracker read its configuration again",
        ReloadConfig);
  }

  void AddSplitsCommands() {
    CLI::App& splits = AddGroup("splits", "Read and write Hadoop's split files",
                                "splits show staging");
    CLI::App& show =
        AddCommand(splits, "show", "List the splits in a staging directory",
                   "splits show staging --json", ShowSplits);
    show.add_option("DIR", flags_.directory, "The staging directory")
        ->required();
    show.add_flag(
        "--all", flags_.decode_all,
        "In JSON, also describe splits that are not plain file ranges");
    AddJsonFlag(show);

    CLI::App& plan =
        AddCommand(splits, "plan", "Write a staging directory",
                   "splits plan --input logs/ --split-size 16M --out staging",
                   PlanSplitsInto);
    AddInputFlags(plan, "--input,INPUT");
    plan.add_option("--out", flags_.directory, "Where to write")
        ->type_name("DIR")
        ->check(NotEmpty())
        ->required();
    plan.add_flag("--largest-first", flags_.job.input.largest_first,
                  "Order the splits as Hadoop does");
    AddJsonFlag(plan);
  }

  void AddSim() {
    CLI::App& sim =
        AddCommand(app_, "sim", "Try the scheduler on a simulated cluster",
                   "sim scenario.json --policy delay --delay 10s", Simulate);
    sim.add_option("SCENARIO", flags_.scenario, "Hosts and jobs, in JSON")
        ->required();
    AddParsed(sim, "--policy", ParsePolicy, flags_.policy,
              "planned, delay or greedy [all three]");
    AddParsed(sim, "--delay", ParseDuration, flags_.delay,
              "The delay policy's wait [3s]")
        ->type_name("DURATION");
    sim.add_option("--trace", flags_.trace,
                   "Write a JSON line for each attempt under the first policy")
        ->type_name("FILE");
    AddJsonFlag(sim);
  }

  CLI::App app_{"Runs batch jobs where their data already is.", "jobtracker"};
  Flags flags_;
  std::function<absl::Status()> chosen_;
};

}  // namespace

int Main(int argc, char** argv) { return CommandLine().Run(argc, argv); }

}  // namespace jobtracker::cli
