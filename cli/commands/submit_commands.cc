#include "cli/commands/submit_commands.h"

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
#include "absl/strings/strip.h"
#include "base/address.h"
#include "base/files.h"
#include "base/json.h"
#include "base/log.h"
#include "base/text.h"
#include "cli/commands/splits_commands.h"
#include "cli/signals.h"
#include "cli/terminal/follow.h"
#include "cli/terminal/output.h"
#include "client/planning/job_key.h"
#include "client/submit.h"
#include "client/total_order.h"
#include "proto/text/message_json.h"
#include "scheduler/workers/topology.h"
#include "server/daemon.h"
#include "storage/disk/stale_lookups.h"
#include "storage/file_system.h"
#include "worker/resources/host_limits.h"
#include "worker/worker.h"

namespace jobtracker::cli {
namespace {

// A tracker and workers in this process, which still talk over gRPC.
class PrivateCluster {
 public:
  ~PrivateCluster() {
    for (const auto& worker : workers_) worker->Stop();
    for (std::thread& thread : threads_) thread.join();
  }

  // Its tracker renews the tokens of a job with this spec.
  explicit PrivateCluster(const v1::JobSpec& spec)
      : hdfs_(spec.hdfs_settings().begin(), spec.hdfs_settings().end()),
        metastore_(MetastoreAccess::Of(spec.command().output_table())) {}

  absl::Status Start(const std::string& directory, int workers, int slots,
                     int64_t memory, const std::string& hadoop_classpath) {
    ASSIGN_OR_RETURN(tracker_,
                     Daemon::Start({.state_dir = directory + "/tracker",
                                    .listen = "127.0.0.1:0",
                                    .http = "",
                                    .ephemeral = true,
                                    .hdfs = hdfs_,
                                    .metastore = metastore_}));
    for (int i = 0; i < workers; ++i) {
      workers_.push_back(
          WorkerDaemon::Create({.connection = connection(),
                                .host = ThisHostName(),
                                .map_slots = slots,
                                .reduce_slots = slots,
                                .offer = {memory},
                                .work_dir = directory,
                                .hadoop_classpath = hadoop_classpath,
                                .is_private = true}));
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
  const HdfsSettings hdfs_;
  const MetastoreAccess metastore_;
  std::unique_ptr<Daemon> tracker_;
  std::vector<std::unique_ptr<WorkerDaemon>> workers_;
  std::vector<std::thread> threads_;
};

// Passes the part files' bytes to `take` in task order, until it returns false.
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

absl::Status PrintResult(const RunFlags& flags, const v1::JobStatus& job,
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
    // It is not an error if a reader such as `head` closes the pipe early.
    const bool reader_left = !status.ok() && errno == EPIPE;
    if (reader_left) status = absl::OkStatus();
    return status.ok() && !reader_left;
  }));
  return status;
}

// The logs are removed with the scratch directory, so this is the user's only
// chance to see them.
void PrintTaskLogs(const std::string& scratch, const std::string& job_id) {
  constexpr size_t kMaxBytes = 64 << 10;
  std::map<std::string, std::string> paths_by_attempt;
  FileSystem& fs = LocalFileSystem();
  const auto paths =
      fs.Glob(absl::StrCat(scratch, "/worker-*/logs/attempt",
                           absl::StripPrefix(job_id, "job"), "_*.stderr"));
  for (const std::string& path : paths.value_or(std::vector<std::string>())) {
    // The name is ATTEMPT.UUID.stderr.
    paths_by_attempt[std::filesystem::path(path).stem().stem()] = path;
  }
  size_t room = kMaxBytes;
  for (const auto& [attempt, path] : paths_by_attempt) {
    const std::string log = fs.ReadAll(path, SIZE_MAX).value_or("");
    PrintToStderr(
        absl::StrCat("==> ", attempt, " stderr <==\n",
                     absl::StripTrailingAsciiWhitespace(log.substr(0, room))));
    room -= std::min(room, log.size() + attempt.size());
    if (room > 0) continue;
    PrintToStderr(
        "[jobtracker: the rest of the tasks' standard error is left out]");
    return;
  }
}

absl::StatusOr<PreparedJob> PrepareAndWarn(const JobRequest& request,
                                           const TrackerSource& tracker) {
  ASSIGN_OR_RETURN(PreparedJob job, PrepareJob(request, tracker));
  for (const std::string& warning : job.warnings) PrintWarning(warning);
  return job;
}

absl::Status ShowPlan(const JobRequest& request, const PreparedJob& job,
                      bool json) {
  ShowSplitsFlags flags = {.json = json};
  flags.decode_all = request.staging_dir.empty();
  return PrintSplits(job.splits, flags);
}

// Otherwise the job would wait for workers that `run` never starts.
absl::Status CheckIsPinnedHere(const SplitFiles& splits) {
  Topology topology;
  const HostId here = topology.Resolve(ThisHostName());
  absl::Status status;
  RETURN_IF_ERROR(ForEachSplit(
      splits, "",
      [&](const TaskSplitMetaInfo& meta, const std::vector<std::string>& hosts,
          const InputSplit& split) {
        const auto is_here = [&](LocationIndex at) {
          return topology.Find(hosts[at]) == here;
        };
        if (meta.locations.empty() ||
            std::ranges::any_of(meta.locations, is_here)) {
          return;
        }
        status.Update(
            Invalid("--pin keeps ", Describe(split), " on ",
                    hosts[meta.locations.front()],
                    ", and `run` has only this machine; use `submit`"));
      }));
  return status;
}

// Likewise, for workers that each have that much memory.
absl::Status CheckFitsHere(const v1::Requirements& asked, int64_t memory) {
  if (!asked.map_units().empty() || !asked.labels().empty()) {
    return Invalid(
        "no worker could ever fit a map: those of `run` have no resources or "
        "labels; leave out --resource and --require, or use `submit`");
  }
  const int64_t most =
      std::max(asked.map_memory_bytes(), asked.reduce_memory_bytes());
  if (most <= memory) return absl::OkStatus();
  return Invalid("no worker could ever fit a task: it needs ", FormatSize(most),
                 " of memory, and the largest worker of `run` has ",
                 FormatSize(memory));
}

// Names what the tracker of release 0.1 would take and ignore, if anything.
std::string WhatNeedsNewTracker(const JobRequest& request,
                                const v1::JobSpec& spec) {
  if (spec.max_running_maps() > 0 || spec.max_running_reduces() > 0) {
    return "mapreduce.job.running.*.limit";
  }
  if (spec.pin_maps()) return "--pin";
  if (spec.has_requirements()) {
    return "the memory, resources, labels or times that this job asks for";
  }
  if (!request.after.empty()) return "--after";
  if (request.overwrite) return "--overwrite";
  if (spec.output_mode() != v1::OUTPUT_MODE_NEW) return "an output that exists";
  if (!request.environment.empty()) return "--env";
  if (std::ranges::any_of(spec.files(), &v1::ShippedFile::is_directory)) {
    return "--file with a directory";
  }
  return "";
}

absl::Status CheckTrackerIsNewEnough(Connection& tracker,
                                     const std::string& need) {
  if (need.empty()) return absl::OkStatus();
  const absl::Status status =
      tracker.Call<v1::JobStatus>(v1::GetJobByKeyRequest()).status();
  if (absl::IsUnimplemented(status)) {
    return Invalid("the tracker is too old for ", need);
  }
  return OkIfMissing(status);
}

absl::StatusOr<v1::JobStatus> SubmitAndFollow(Connection& tracker,
                                              const PreparedJob& job) {
  ASSIGN_OR_RETURN(const v1::JobStatus accepted,
                   SubmitJob(tracker, job, PrintWarning));
  return FollowJob(tracker, accepted);
}

// The same for `run`, where a signal kills the job.
absl::StatusOr<v1::JobStatus> RunToEnd(Connection& tracker,
                                       const PreparedJob& job) {
  ASSIGN_OR_RETURN(const v1::JobStatus accepted,
                   SubmitJob(tracker, job, PrintWarning));
  const StopSignalHandler handler([&, asked = false](int) mutable {
    // A second signal exits at once. The supervisors kill the tasks' processes.
    if (std::exchange(asked, true)) _exit(1);
    v1::KillJobRequest request;
    request.set_job_id(accepted.job_id());
    tracker.Call<v1::JobStatus>(request).IgnoreError();
  });
  return FollowJob(tracker, accepted);
}

// For --total-order. The job can be submitted only once its sample has ended.
absl::Status SampleKeysIfNeeded(Connection& tracker, PreparedJob& job,
                                decltype(RunToEnd)* run) {
  if (!job.spec.command().total_order() || job.spec.reduce_count() < 2) {
    return absl::OkStatus();
  }
  ASSIGN_OR_RETURN(const SampleJob sample, PrepareSampleJob(job));
  if (sample.weights.empty()) return absl::OkStatus();
  PrintToStderr(absl::StrCat("sampling keys, with ",
                             Plural(std::ssize(sample.weights), "map")));
  ASSIGN_OR_RETURN(const v1::JobStatus ended, run(tracker, sample.job));
  if (ended.state() != v1::JOB_STATE_SUCCEEDED) {
    return Annotate("cannot sample keys", ReportEnd(ended));
  }
  RETURN_IF_ERROR(SetBoundaryKeys(tracker, ended.job_id(), sample, job.spec));
  if (job.spec.command().boundary_keys().empty()) {
    PrintWarning(
        "the sample has no keys, so one reduce gets any that there are");
  }
  return absl::OkStatus();
}

absl::StatusOr<v1::JobStatus> SubmitAnew(const JobRequest& request,
                                         const TrackerSource& connect) {
  // A mistake in the job needs no tracker.
  ASSIGN_OR_RETURN(PreparedJob job, PrepareAndWarn(request, connect));
  ASSIGN_OR_RETURN(Connection * tracker, connect());
  RETURN_IF_ERROR(CheckTrackerIsNewEnough(
      *tracker, WhatNeedsNewTracker(request, job.spec)));
  RETURN_IF_ERROR(SampleKeysIfNeeded(*tracker, job, SubmitAndFollow));
  return SubmitJob(*tracker, job, PrintWarning);
}

absl::StatusOr<v1::JobStatus> SubmitOnce(const JobRequest& request,
                                         const TrackerSource& connect) {
  ASSIGN_OR_RETURN(Connection * tracker, connect());
  absl::StatusOr<v1::JobStatus> earlier =
      FindEarlierSubmission(*tracker, request);
  if (absl::IsNotFound(earlier.status())) {
    absl::StatusOr<v1::JobStatus> accepted = SubmitAnew(request, connect);
    if (accepted.ok() || IsTransient(accepted.status())) return accepted;
    // The same command may have made the job meanwhile, and the job its output.
    earlier = FindEarlierSubmission(*tracker, request);
    if (absl::IsNotFound(earlier.status())) return accepted;
  }
  if (absl::IsUnimplemented(earlier.status())) {
    return Invalid("the tracker is too old for --key");
  }
  if (earlier.ok()) {
    PrintToStderr(absl::StrCat(earlier->job_id(),
                               " has this key, so no other job is made; it is ",
                               ShortName(earlier->state())));
  }
  return earlier;
}

}  // namespace

absl::Status Submit(const SubmitFlags& flags) {
  JobRequest request = flags.job;
  if (!request.after.empty() || !request.key.empty()) {
    RETURN_IF_ERROR(ReadPipedList(request));
  }
  const TrackerSource connect = ConnectWhenNeeded(flags.connection);
  if (request.dry_run) {
    ASSIGN_OR_RETURN(const PreparedJob job, PrepareAndWarn(request, connect));
    if (request.defers_input()) {
      PrintWarning(
          "with --after the input is planned later, so it has no "
          "splits to show yet");
    }
    return ShowPlan(request, job, flags.json);
  }
  ASSIGN_OR_RETURN(const v1::JobStatus accepted,
                   request.key.empty() ? SubmitAnew(request, connect)
                                       : SubmitOnce(request, connect));
  ASSIGN_OR_RETURN(Connection * tracker, connect());
  RETURN_IF_ERROR(AnnounceJob(*tracker, accepted,
                              {.wait = flags.wait, .json = flags.json}));
  // On NFS, this machine may still remember that the output was absent.
  if (flags.wait && !request.output.empty()) ForgetStaleLookups(request.output);
  return absl::OkStatus();
}

absl::Status Run(const RunFlags& flags) {
  const int slots = flags.slots > 0 ? flags.slots
                                    : std::max(UsableCores() / flags.workers,
                                               flags.job.slots_per_map);
  if (slots < flags.job.slots_per_map) {
    return Invalid(
        "no worker could ever fit a map: --slots-per-map is above --slots");
  }
  ASSIGN_OR_RETURN(PreparedJob job, PrepareAndWarn(flags.job, nullptr));
  if (flags.job.dry_run) return ShowPlan(flags.job, job, flags.json);
  if (job.spec.pin_maps()) RETURN_IF_ERROR(CheckIsPinnedHere(job.splits));
  const int64_t memory = DefaultOfferedMemory() / flags.workers;
  RETURN_IF_ERROR(CheckFitsHere(job.spec.requirements(), memory));
  const bool is_java = job.spec.own_committer();
  if (is_java && flags.hadoop_classpath.empty()) {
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
    PrivateCluster cluster(job.spec);
    RETURN_IF_ERROR(cluster.Start(scratch, flags.workers, slots, memory,
                                  flags.hadoop_classpath));
    ASSIGN_OR_RETURN(const auto tracker,
                     Connection::Open(cluster.connection()));
    RETURN_IF_ERROR(SampleKeysIfNeeded(*tracker, job, RunToEnd));
    ASSIGN_OR_RETURN(ended, RunToEnd(*tracker, job));
  }
  // A failed table write keeps its files for `job retry`, which `run` cannot
  // offer.
  if (job.spec.command().has_output_table()) {
    ASSIGN_OR_RETURN(FileSystem * fs, job.file_systems->For(job.spec.output()));
    fs->RemoveTree(job.spec.output()).IgnoreError();
  }
  const StopSignalHandler handler([&scratch](int) {
    RemoveTree(scratch).IgnoreError();
    _exit(1);
  });
  RETURN_IF_ERROR(PrintResult(flags, ended, job.spec.output()));
  if (ended.state() == v1::JOB_STATE_SUCCEEDED) {
    PrintTaskLogs(scratch, ended.job_id());
  }
  return ReportEnd(ended);
}

}  // namespace jobtracker::cli
