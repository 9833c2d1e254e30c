#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
#include <thread>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "base/address.h"
#include "base/clock.h"
#include "base/files.h"
#include "base/json.h"
#include "base/log.h"
#include "cli/commands/commands.h"
#include "cli/signals.h"
#include "cli/terminal/follow.h"
#include "cli/terminal/output.h"
#include "client/submit.h"
#include "storage/file_system.h"

namespace jobtracker::cli {
namespace {

// A tracker and workers in this process, which still talk over gRPC.
class PrivateCluster {
 public:
  ~PrivateCluster() {
    for (const auto& worker : workers_) worker->Stop();
    for (std::thread& thread : threads_) thread.join();
  }

  absl::Status Start(const std::string& directory, int workers, int slots,
                     const std::string& hadoop_classpath) {
    ASSIGN_OR_RETURN(tracker_,
                     Daemon::Start({.state_dir = directory + "/tracker",
                                    .listen = "127.0.0.1:0",
                                    .http = "",
                                    .ephemeral = true}));
    for (int i = 0; i < workers; ++i) {
      workers_.push_back(
          WorkerDaemon::Create({.connection = connection(),
                                .host = ThisHostName(),
                                .map_slots = slots,
                                .reduce_slots = slots,
                                .work_dir = directory,
                                .hadoop_classpath = hadoop_classpath,
                                .watches_work_dir = false}));
      threads_.emplace_back([worker = workers_.back().get()] {
        const absl::Status status = worker->Run();
        if (status.ok()) return;
        LogError(status.message());
        _exit(1);  // The job would wait for this worker for ever.
      });
    }
    return absl::OkStatus();
  }

  ConnectionOptions connection() const { return {tracker_->access_file()}; }

 private:
  std::unique_ptr<Daemon> tracker_;
  std::vector<std::unique_ptr<WorkerDaemon>> workers_;
  std::vector<std::thread> threads_;
};

absl::StatusOr<std::string> MakeScratchDirectory() {
  std::error_code error;
  std::string path =
      std::filesystem::temp_directory_path(error) / "jobtracker-XXXXXX";
  RETURN_IF_ERROR(absl::ErrnoToStatus(error.value(), "cannot use TMPDIR"));
  if (mkdtemp(path.data()) == nullptr) return ErrnoError(path);
  return path;
}

// Hands over the part files' bytes in task order, until `take` returns false.
absl::Status ReadParts(const std::string& output,
                       absl::FunctionRef<bool(absl::string_view)> take) {
  FileSystem& fs = LocalFileSystem();
  ASSIGN_OR_RETURN(const std::vector<std::string> names, fs.List(output));
  std::array<char, 1 << 16> buffer;
  for (const std::string& name : names) {
    if (!name.starts_with("part-")) continue;
    ASSIGN_OR_RETURN(const auto part, fs.Open(JoinPath(output, name), 0));
    for (size_t size = 1; size > 0;) {
      ASSIGN_OR_RETURN(size, part->Read(buffer.data(), buffer.size()));
      if (!take({buffer.data(), size})) return absl::OkStatus();
    }
  }
  return absl::OkStatus();
}

absl::Status PrintResult(const Flags& flags, const v1::JobStatus& job,
                         const std::string& output) {
  const bool has_text = flags.job.output.empty() &&
                        flags.job.tables.output.empty() && !output.empty() &&
                        job.state() == v1::JOB_STATE_SUCCEEDED;
  if (flags.json) {
    Json json = ToJson(job);
    std::string text;
    if (has_text) {
      RETURN_IF_ERROR(ReadParts(output, [&text](absl::string_view bytes) {
        absl::StrAppend(&text, bytes);
        return true;
      }));
      json["output"] = text;
    }
    PrintBytes(ToText(json) + "\n");
    return absl::OkStatus();
  }
  if (!has_text) return absl::OkStatus();
  absl::Status status;
  RETURN_IF_ERROR(ReadParts(output, [&](absl::string_view bytes) {
    status = WriteAll(STDOUT_FILENO, bytes);
    // A reader that has seen enough, such as `head`, is no failure.
    const bool reader_left = !status.ok() && errno == EPIPE;
    if (reader_left) status = absl::OkStatus();
    return status.ok() && !reader_left;
  }));
  return status;
}

// The logs go with the scratch directory, so this is the only sight of them.
void TellLogs(const std::string& scratch) {
  constexpr size_t kMostBytes = 64 << 10;
  std::map<std::string, std::string> paths_by_attempt;
  FileSystem& fs = LocalFileSystem();
  const auto paths = fs.Glob(scratch + "/worker-*/logs/*.stderr");
  for (const std::string& path : paths.value_or(std::vector<std::string>())) {
    // The name is ATTEMPT.UUID.stderr.
    paths_by_attempt[std::filesystem::path(path).stem().stem()] = path;
  }
  size_t room = kMostBytes;
  for (const auto& [attempt, path] : paths_by_attempt) {
    const std::string log = fs.ReadAll(path, SIZE_MAX).value_or("");
    Tell(absl::StrCat("==> ", attempt, " stderr <==\n",
                      absl::StripTrailingAsciiWhitespace(log.substr(0, room))));
    room -= std::min(room, log.size() + attempt.size());
    if (room > 0) continue;
    Tell("[jobtracker: the rest of the tasks' standard error is left out]");
    return;
  }
}

absl::StatusOr<PreparedJob> PrepareAndWarn(
    const JobRequest& request, FileSystems::SettingsLoader ask_tracker) {
  ASSIGN_OR_RETURN(PreparedJob job,
                   PrepareJob(request, std::move(ask_tracker)));
  if (!job.warning.empty()) Tell("warning: " + job.warning);
  return job;
}

absl::StatusOr<v1::JobStatus> RunToEnd(const PrivateCluster& cluster,
                                       const PreparedJob& job) {
  ASSIGN_OR_RETURN(const auto tracker, Connection::Open(cluster.connection()));
  ASSIGN_OR_RETURN(const v1::JobStatus accepted, SubmitJob(*tracker, job));
  const StopSignalHandler handler([&, asked = false](int) mutable {
    // Asked twice, it goes at once. The keepers see to the tasks' processes.
    if (std::exchange(asked, true)) _exit(1);
    v1::KillJobRequest request;
    request.set_job_id(accepted.job_id());
    tracker->Call<v1::JobStatus>(request).IgnoreError();
  });
  return FollowJob(*tracker, accepted);
}

}  // namespace

absl::StatusOr<std::unique_ptr<Connection>> Connect(const Flags& flags) {
  const Time deadline = Now() + std::chrono::seconds(2);
  while (true) {
    auto connection = Connection::Open(flags.connection);
    if (!absl::IsNotFound(connection.status()) || Now() > deadline)
      return connection;
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
}

absl::Status AnnounceJob(const Flags& flags, Connection& tracker,
                         v1::JobStatus job) {
  if (!flags.json) PrintLine(job.job_id());
  RETURN_IF_ERROR(FinishPrinting());
  if (const auto explanation = GetExplanation(tracker, job.job_id());
      explanation.ok()) {
    using E = v1::JobExplanation;
    const E::WaitReason reason = explanation->wait_reason();
    const bool is_stuck = reason == E::WAIT_REASON_NO_WORKERS ||
                          reason == E::WAIT_REASON_NO_RUNNER ||
                          reason == E::WAIT_REASON_TOO_FEW_SLOTS ||
                          reason == E::WAIT_REASON_NO_REDUCE_SLOTS;
    const std::string warning = is_stuck
                                    ? "warning: " + DescribeWait(*explanation)
                                    : DescribeMissingHosts(*explanation);
    if (!warning.empty()) Tell(warning);
  }
  if (flags.wait) {
    ASSIGN_OR_RETURN(job, FollowJob(tracker, job));
  }
  if (flags.json) PrintJson(job);
  return flags.wait ? ReportEnd(job) : absl::OkStatus();
}

absl::Status Submit(const Flags& flags) {
  const auto ask_tracker = [&flags]() -> absl::StatusOr<HdfsSettings> {
    ASSIGN_OR_RETURN(const std::unique_ptr<Connection> tracker, Connect(flags));
    ASSIGN_OR_RETURN(const auto answer,
                     tracker->Call<v1::GetHdfsSettingsResponse>(
                         v1::GetHdfsSettingsRequest()));
    return HdfsSettings(answer.settings().begin(), answer.settings().end());
  };
  ASSIGN_OR_RETURN(const PreparedJob job,
                   PrepareAndWarn(flags.job, ask_tracker));
  if (flags.dry_run) return PrintSplits(job.splits, flags);
  ASSIGN_OR_RETURN(const std::unique_ptr<Connection> tracker, Connect(flags));
  ASSIGN_OR_RETURN(v1::JobStatus accepted, SubmitJob(*tracker, job));
  return AnnounceJob(flags, *tracker, std::move(accepted));
}

absl::Status Run(const Flags& flags) {
  const int cores = static_cast<int>(std::thread::hardware_concurrency());
  const int slots = flags.slots > 0 ? flags.slots
                                    : std::max(cores / flags.workers,
                                               flags.job.slots_per_map);
  if (slots < flags.job.slots_per_map) {
    return Invalid(
        "no worker could ever fit a map: --slots-per-map is above --slots");
  }
  ASSIGN_OR_RETURN(PreparedJob job, PrepareAndWarn(flags.job, nullptr));
  if (flags.dry_run) return PrintSplits(job.splits, flags);
  const bool is_java = job.spec.own_committer();
  if (is_java && flags.worker.hadoop_classpath.empty()) {
    return Invalid(
        "without --mapper this is a Java job, which needs --hadoop-classpath");
  }

  PrepareToServe();
  SetLogLevel(LogLevel::kError);
  ASSIGN_OR_RETURN(const std::string scratch, MakeScratchDirectory());
  const absl::Cleanup remove = [&scratch] {
    RemoveTree(scratch).IgnoreError();
  };
  if (job.spec.output().empty() && !is_java) {
    job.spec.set_output(LocalFileSystem().Qualify(scratch + "/output"));
  }
  v1::JobStatus ended;
  {
    PrivateCluster cluster;
    RETURN_IF_ERROR(cluster.Start(scratch, flags.workers, slots,
                                  flags.worker.hadoop_classpath));
    ASSIGN_OR_RETURN(ended, RunToEnd(cluster, job));
  }
  // What a failed job keeps is for a retry, which needs a lasting tracker.
  if (job.spec.command().has_output_table()) {
    ASSIGN_OR_RETURN(FileSystem * fs, job.file_systems->For(job.spec.output()));
    fs->RemoveTree(job.spec.output()).IgnoreError();
  }
  const StopSignalHandler handler([&scratch](int) {
    RemoveTree(scratch).IgnoreError();
    _exit(1);
  });
  RETURN_IF_ERROR(PrintResult(flags, ended, job.spec.output()));
  if (ended.state() == v1::JOB_STATE_SUCCEEDED) TellLogs(scratch);
  return ReportEnd(ended);
}

}  // namespace jobtracker::cli
