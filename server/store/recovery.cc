#include "server/store/recovery.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_map.h"
#include "absl/strings/strip.h"
#include "absl/time/time.h"
#include "base/log.h"
#include "catalog/table_format.h"
#include "jobtracker/v1/job.pb.h"
#include "proto/restore.h"
#include "scheduler/workers/worker_info.h"
#include "server/store/cost_records.h"
#include "server/store/job_files.h"
#include "server/store/job_spec.h"
#include "server/store/low_priority.h"
#include "server/store/records.h"
#include "splitmeta/job_files.h"

namespace jobtracker {
namespace {

using records::AttemptsRecord;
using records::JobRecord;
using records::Number;

// Whether a stored number is that of an enumerator from `first` to `last`.
template <typename Enum>
bool IsBetween(int32_t number, Enum first, Enum last) {
  return number >= Number(first) && number <= Number(last);
}

// A plan revises files too, but of the shipped ones only the table's.
bool HasReplacedFiles(const JobRecord& record) {
  return std::ranges::any_of(record.file_revisions(), [](const auto& revised) {
    absl::string_view name = revised.first;
    return absl::ConsumePrefix(&name, kShippedFilePrefix) &&
           name != kTableInputFile;
  });
}

absl::StatusOr<JobLifecycle> DecodeLifecycle(const JobRecord& record) {
  const records::JobSummary& summary = record.summary();
  if (!IsBetween(summary.state(), JobState::kPrep, JobState::kKilled) ||
      !IsBetween(record.outcome(), JobState(), JobState::kKilled) ||
      !IsBetween(summary.priority(), Priority::kVeryLow, Priority::kVeryHigh)) {
    return absl::DataLossError("its state is damaged");
  }
  JobLifecycle lifecycle = {
      .state = static_cast<JobState>(summary.state()),
      .failure = summary.failure(),
      .run = summary.run(),
      .runs_of_kept_output = record.runs_of_kept_output(),
      .submit_epoch = record.submit_epoch(),
      .run_epoch = record.run_epoch(),
      .submit_time = FromMillis(summary.submit_time_ms()),
      .finish_time = FromMillis(summary.finish_time_ms()),
      .stopped_by = ParseJobId(summary.stopped_by()),
      .failed_task = ParseTaskId(summary.failed_task_id()),
      .retried_with = ParseJobId(summary.retried_with()),
      .files = records::FilesOf(record),
      .has_replaced_files = HasReplacedFiles(record)};
  for (const std::string& id : summary.waits_for()) {
    lifecycle.waits_for.insert(ParseJobId(id).value_or(JobId()));
  }
  for (const records::Counter& counter : record.task_counters()) {
    lifecycle.counters[{counter.group(), counter.name()}] = counter.value();
  }
  if (record.outcome() != 0) {
    lifecycle.outcome = static_cast<JobState>(record.outcome());
  }
  if (record.has_costs())
    lifecycle.costs = records::DecodeCosts(record.costs());
  return lifecycle;
}

absl::StatusOr<WorkerInfo> DecodeWorker(const Row& row) {
  ASSIGN_OR_RETURN(const auto record,
                   records::Parse<records::WorkerRecord>(row));
  const records::WorkerRecord::Info& info = record.info();
  WorkerInfo worker = {
      .session = record.session(),
      .worker_id = info.worker_id(),
      .host = info.host(),
      .rack = info.rack(),
      .map_slots = info.map_slots(),
      .reduce_slots = info.reduce_slots(),
      .runners = {info.runners().begin(), info.runners().end()},
      .credential = record.credential(),
      .shuffle = {info.shuffle().address(), info.shuffle().authority(),
                  info.shuffle().server_name()},
      .fences_steps = info.fences_steps(),
      .enforcement = static_cast<Enforcement>(info.enforcement()),
      .offered = {info.memory_bytes(),
                  {info.units().begin(), info.units().end()}},
      .labels = {info.labels().begin(), info.labels().end()}};
  if (info.declares_capabilities()) {
    worker.capabilities = Capabilities::Of(info.capabilities());
  }
  for (const auto& directory : info.data_directories()) {
    worker.data_directories.push_back(
        {directory.path(), directory.writable(), directory.fingerprint()});
  }
  RETURN_IF_ERROR(CheckWorkerInfo(worker));
  return worker;
}

// Gathers the latest record of each attempt of a job.
class AttemptReader {
 public:
  explicit AttemptReader(const JobId& job) : job_(job) {}

  absl::Status Read(const Row& row) {
    ASSIGN_OR_RETURN(const auto record, records::Parse<AttemptsRecord>(row));
    for (const AttemptsRecord::Attempt& stored : record.attempts()) {
      if (stored.worker() < 0 || stored.worker() >= record.workers_size() ||
          !IsBetween(stored.state(), AttemptState::kRunning,
                     AttemptState::kKilled) ||
          !IsBetween(stored.locality(), Locality::kNone, Locality::kOffRack)) {
        return absl::DataLossError(absl::StrCat(row.key, " is damaged"));
      }
      const AttemptId id = {
          {job_, static_cast<TaskType>(stored.type()), stored.task()},
          stored.number()};
      Attempt& attempt = attempts_[id] = {
          .id = id,
          .worker = WorkerFor(record.workers(stored.worker())),
          .start = FromMillis(stored.start_time_ms()),
          .finish = FromMillis(stored.finish_time_ms()),
          .message = stored.message(),
          .read = {stored.bytes_read(), Duration(stored.read_wait_ms())},
          .usage = {Duration(stored.cpu_ms()), stored.peak_memory_bytes()},
          .memory_limit = stored.memory_limit_bytes(),
          .raised_memory = stored.raised_memory_bytes(),
          .progress =
              stored.state() == Number(AttemptState::kSucceeded) ? 1.F : 0.F,
          .run = stored.run(),
          .state = static_cast<AttemptState>(stored.state()),
          .locality = static_cast<Locality>(stored.locality()),
          .reason = static_cast<PlacementReason>(stored.reason()),
          .granted = stored.granted(),
          .output_lost = stored.output_lost(),
          .out_of_memory = stored.out_of_memory()};
      if (stored.has_time_in_slots_ms()) {
        attempt.time_in_slots = Duration(stored.time_in_slots_ms());
      }
      if (stored.has_comparison()) {
        attempt.comparison = {Duration(stored.comparison().wait_ms()),
                              Duration(stored.comparison().cost_ms())};
      }
    }
    return absl::OkStatus();
  }

  absl::btree_map<AttemptId, Attempt> attempts() && {
    return std::move(attempts_);
  }

 private:
  std::shared_ptr<const WorkerInfo> WorkerFor(
      const AttemptsRecord::Worker& stored) {
    std::shared_ptr<const WorkerInfo>& worker = workers_[stored.session()];
    if (worker == nullptr) {
      worker = std::make_shared<const WorkerInfo>(
          WorkerInfo{.session = stored.session(),
                     .worker_id = stored.worker_id(),
                     .host = stored.host(),
                     .credential = stored.credential(),
                     .fences_steps = stored.fences_steps()});
    }
    return worker;
  }

  const JobId job_;
  absl::btree_map<AttemptId, Attempt> attempts_;
  absl::flat_hash_map<SessionId, std::shared_ptr<const WorkerInfo>> workers_;
};

// A backup does not know which epochs and job IDs were used after it was taken.
// Each start of a tracker used one epoch and one minute, so a restored tracker
// skips at least a thousand of both. The clock picks how many more, to keep two
// restores of one backup apart.
int LeapAfterRestore(Time now) {
  return kFirstAttemptAfterRestore / kAttemptsPerEpoch +
         static_cast<int>(ToMillis(now) / 100 % 10'000);
}

class Recovery {
 public:
  Recovery(Store& store, Time now) : store_(store), now_(now) {}

  absl::StatusOr<RecoveredState> Run() && {
    RETURN_IF_ERROR(StartEpoch());
    RETURN_IF_ERROR(ReadAll(records::kWorkers, &Recovery::ReadWorker));
    RETURN_IF_ERROR(ReadAll(records::kDrainedHosts, &Recovery::ReadDrained));
    RETURN_IF_ERROR(ReadAll(records::kDataHosts, &Recovery::ReadDataHost));
    RETURN_IF_ERROR(ReadAll(records::kPrograms, &Recovery::ReadProgram));
    RETURN_IF_ERROR(ReadAll(records::kJobSecrets, &Recovery::ReadSecrets));
    RETURN_IF_ERROR(ReadAll(records::kHeads, &Recovery::ReadHead));
    RETURN_IF_ERROR(store_.Write(batch_));
    // A job's end is stored with its effect on those that wait for it, unless
    // it has been given up just now.
    for (const std::unique_ptr<JobInProgress>& job : state_.jobs) {
      RETURN_IF_ERROR(NoteStoredPredecessors(store_, *job));
    }
    return std::move(state_);
  }

 private:
  absl::Status ReadAll(const char* prefix,
                       absl::Status (Recovery::*read)(const Row&)) {
    return store_.ForEach(KeyRange::Under(prefix),
                          [&](const Row& row) { return (this->*read)(row); });
  }

  absl::Status StartEpoch() {
    ASSIGN_OR_RETURN(
        const std::optional<records::ClusterRecord> stored,
        records::Get<records::ClusterRecord>(store_, records::kClusterKey));
    records::ClusterRecord cluster = stored.value_or(records::ClusterRecord());
    ASSIGN_OR_RETURN(const auto restored, store_.Get(records::kRestoredKey));
    if (restored) {
      batch_.deletions.push_back(KeyRange::Only(records::kRestoredKey));
    }
    const int leap = restored ? LeapAfterRestore(now_) : 0;
    cluster.set_epoch(cluster.epoch() + 1 + leap);
    cluster.set_job_id_minute(
        std::max(cluster.job_id_minute() + 1, ToMillis(now_) / 60'000) + leap);
    batch_.puts.push_back({records::kClusterKey, cluster.SerializeAsString()});
    state_.epoch = cluster.epoch();
    state_.tracker_start = std::stoll(absl::FormatTime(
        "%Y%m%d%H%M", absl::FromUnixSeconds(cluster.job_id_minute() * 60),
        absl::UTCTimeZone()));
    return absl::OkStatus();
  }

  absl::Status ReadWorker(const Row& row) {
    const absl::StatusOr<WorkerInfo> info = DecodeWorker(row);
    if (info.ok()) {
      state_.workers.push_back(*info);
    } else {
      LogError("forgetting a worker: ", info.status().message());
      batch_.deletions.push_back(KeyRange::Only(row.key));
    }
    return absl::OkStatus();
  }

  absl::Status ReadDrained(const Row& row) {
    state_.drained_hosts.push_back(
        row.key.substr(std::strlen(records::kDrainedHosts)));
    return absl::OkStatus();
  }

  absl::Status ReadDataHost(const Row& row) {
    DataHost& host = state_.data_hosts.emplace_back(
        DataHost{row.key.substr(std::strlen(records::kDataHosts))});
    const auto record = records::Parse<records::DataHostRecord>(row);
    if (!record.ok()) {
      // It may have served anything, so no job may pass it over.
      LogError(record.status().message());
      host.directories.insert("/");
      return absl::OkStatus();
    }
    host.directories.insert(record->directories().begin(),
                            record->directories().end());
    host.only_worker_id = record->only_worker_id();
    return absl::OkStatus();
  }

  absl::Status ReadProgram(const Row& row) {
    absl::StatusOr<Program> program = records::DecodeProgram(row);
    if (program.ok()) {
      state_.programs[row.key.substr(std::strlen(records::kPrograms))] =
          *std::move(program);
    } else {
      LogError("forgetting a program: ", program.status().message());
      batch_.deletions.push_back(KeyRange::Only(row.key));
    }
    return absl::OkStatus();
  }

  absl::Status ReadSecrets(const Row& row) {
    auto secrets = records::Parse<v1::JobSecrets>(row);
    // The job's tasks will then fail to log in, and say so.
    if (!secrets.ok()) LogError(secrets.status().message());
    if (const std::optional<JobId> id = records::JobOfKey(row.key)) {
      state_.secrets[*id] = std::move(secrets).value_or(v1::JobSecrets());
    }
    return absl::OkStatus();
  }

  absl::Status ReadHead(const Row& row) {
    const std::optional<JobId> id = records::JobOfKey(row.key);
    if (!id) return absl::OkStatus();
    const auto record = records::Parse<JobRecord>(row);
    if (record.ok()) {
      state_.keys.Add(record->summary().user(), record->summary().key(), *id);
    }
    if (record.ok() && records::HasEnded(*record)) return absl::OkStatus();
    auto job = record.ok() ? LoadJob(store_, *id, *record) : record.status();
    if (job.ok()) {
      state_.jobs.push_back(*std::move(job));
    } else if (absl::IsUnavailable(job.status())) {
      return job.status();
    } else {
      GiveUp(*id, record.value_or(JobRecord()), job.status());
    }
    return absl::OkStatus();
  }

  void GiveUp(const JobId& id, JobRecord record, const absl::Status& cause) {
    const std::string failure =
        absl::StrCat("could not be recovered: ", cause.message());
    LogError(ToString(id), " ", failure);
    record.set_outcome(Number(JobState::kFailed));
    records::JobSummary& summary = *record.mutable_summary();
    summary.set_job_id(ToString(id));
    summary.set_state(Number(JobState::kFailed));
    summary.set_failure("the job " + failure);
    summary.set_finish_time_ms(ToMillis(now_));
    batch_.puts.push_back({records::HeadKey(id), record.SerializeAsString()});
    batch_.deletions.push_back(KeyRange::Only(records::JobSecretsKey(id)));
  }

  Store& store_;
  const Time now_;
  RecoveredState state_;
  WriteBatch batch_;
};

}  // namespace

absl::StatusOr<RecoveredState> Recover(Store& store, Time now) {
  return Recovery(store, now).Run();
}

absl::StatusOr<v1::JobSpec> LoadJobSpec(Store& store, const JobId& id,
                                        const FileRevisions& files) {
  ASSIGN_OR_RETURN(std::string bytes,
                   ReadJobFile(store, id, files.StoredName(kJobFileName)));
  return records::Parse<v1::JobSpec>(
      {std::string(kJobFileName), std::move(bytes)});
}

absl::StatusOr<std::unique_ptr<JobInProgress>> LoadJob(
    Store& store, const JobId& id, const JobRecord& record,
    std::optional<NextRun> next_run) {
  ASSIGN_OR_RETURN(JobLifecycle lifecycle, DecodeLifecycle(record));
  ASSIGN_OR_RETURN(v1::JobSpec spec, LoadJobSpec(store, id, lifecycle.files));
  spec.set_priority(static_cast<v1::Priority>(record.summary().priority()));
  ASSIGN_OR_RETURN(
      const std::string meta_info,
      ReadJobFile(store, id, lifecycle.files.StoredName(kMetaInfoFileName)));

  AttemptReader reader(id);
  RETURN_IF_ERROR(
      store.ForEach(KeyRange::Under(records::AttemptsPrefix(id)),
                    [&reader](const Row& row) { return reader.Read(row); }));
  return BuildJob(
      id, spec, meta_info,
      {std::move(lifecycle), std::move(reader).attempts(), next_run});
}

absl::StatusOr<std::unique_ptr<JobInProgress>> LoadJobAtLowPriority(
    Store& store, const JobId& id, const JobRecord& record,
    std::optional<NextRun> next_run) {
  constexpr size_t kUsualBytesOfMap = 50;
  return AtLowPriority(record.summary().maps().total() * kUsualBytesOfMap,
                       [&] { return LoadJob(store, id, record, next_run); });
}

absl::Status NoteStoredPredecessors(Store& store, JobInProgress& job) {
  for (const JobId& id : std::set(job.lifecycle().waits_for)) {
    ASSIGN_OR_RETURN(const std::optional<JobRecord> record,
                     records::Get<JobRecord>(store, records::HeadKey(id)));
    if (!record) {
      job.Decide(JobState::kFailed,
                 absl::StrCat("it waited for ", ToString(id),
                              ", which is no longer in the history"));
    } else if (records::HasEnded(*record)) {
      job.NotePredecessorEnd(
          id, DecodeLifecycle(*record).value_or(JobLifecycle{
                  .state = JobState::kFailed, .failure = "it is damaged"}));
    }
  }
  return absl::OkStatus();
}

}  // namespace jobtracker
