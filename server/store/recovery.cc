#include "server/store/recovery.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_map.h"
#include "absl/time/time.h"
#include "base/log.h"
#include "proto/restore.h"
#include "server/convert/job_spec.h"
#include "server/convert/views.h"
#include "server/convert/worker_messages.h"
#include "server/store/job_files.h"
#include "server/store/records.h"
#include "splitmeta/job_files.h"

namespace jobtracker {
namespace {

using records::AttemptsRecord;
using records::JobRecord;

absl::StatusOr<JobLifecycle> DecodeLifecycle(const JobRecord& record) {
  const v1::JobStatus& status = record.status();
  if (!IsSet(status.state()) || !IsSet(status.priority()) ||
      !v1::JobState_IsValid(record.outcome())) {
    return absl::DataLossError("its state is damaged");
  }
  JobLifecycle progress = {.state = static_cast<JobState>(status.state()),
                           .failure = status.failure(),
                           .run = status.run(),
                           .submit_epoch = record.submit_epoch(),
                           .run_epoch = record.run_epoch(),
                           .submit_time = FromMillis(status.submit_time_ms()),
                           .finish_time = FromMillis(status.finish_time_ms()),
                           .counters = FromProto(record.task_counters())};
  if (IsSet(record.outcome())) {
    progress.outcome = static_cast<JobState>(record.outcome());
  }
  return progress;
}

// Gathers the latest record of each attempt of a job.
class AttemptReader {
 public:
  explicit AttemptReader(const JobId& job) : job_(job) {}

  absl::Status Read(const Row& row) {
    ASSIGN_OR_RETURN(const auto record, records::Parse<AttemptsRecord>(row));
    for (const AttemptsRecord::Attempt& stored : record.attempts()) {
      if (stored.worker() < 0 || stored.worker() >= record.workers_size() ||
          !IsSet(stored.state()) || !v1::Locality_IsValid(stored.locality())) {
        return absl::DataLossError(absl::StrCat(row.key, " is damaged"));
      }
      const AttemptId id = {
          {job_, static_cast<TaskType>(stored.type()), stored.task()},
          stored.number()};
      attempts_[id] = {
          .id = id,
          .worker = WorkerFor(record.workers(stored.worker())),
          .start = FromMillis(stored.start_time_ms()),
          .finish = FromMillis(stored.finish_time_ms()),
          .message = stored.message(),
          .progress = stored.state() == v1::ATTEMPT_STATE_SUCCEEDED ? 1.F : 0.F,
          .run = stored.run(),
          .state = static_cast<AttemptState>(stored.state()),
          .locality = static_cast<Locality>(stored.locality()),
          .reason = static_cast<PlacementReason>(stored.reason()),
          .granted = stored.granted(),
          .output_lost = stored.output_lost()};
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
    RETURN_IF_ERROR(ReadAll(records::kHeads, &Recovery::ReadHead));
    RETURN_IF_ERROR(store_.Write(batch_));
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
    if (restored)
      batch_.deletions.push_back(KeyRange::Only(records::kRestoredKey));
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
    const auto record = records::Parse<records::WorkerRecord>(row);
    const absl::StatusOr<WorkerInfo> info =
        record.ok() ? ParseWorkerInfo(record->info(), record->session())
                    : record.status();
    if (info.ok()) {
      state_.workers.emplace_back(*info).credential = record->credential();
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

  absl::Status ReadHead(const Row& row) {
    const std::optional<JobId> id = records::JobOfKey(row.key);
    if (!id) return absl::OkStatus();
    const auto record = records::Parse<JobRecord>(row);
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
    record.set_outcome(v1::JOB_STATE_FAILED);
    v1::JobStatus& status = *record.mutable_status();
    status.set_job_id(ToString(id));
    status.set_state(v1::JOB_STATE_FAILED);
    status.set_failure("the job " + failure);
    status.set_finish_time_ms(ToMillis(now_));
    batch_.puts.push_back({records::HeadKey(id), record.SerializeAsString()});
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

absl::StatusOr<std::unique_ptr<JobInProgress>> LoadJob(
    Store& store, const JobId& id, const JobRecord& record,
    std::optional<int> retry_epoch) {
  ASSIGN_OR_RETURN(JobLifecycle lifecycle, DecodeLifecycle(record));
  ASSIGN_OR_RETURN(std::string job_file, ReadJobFile(store, id, kJobFileName));
  ASSIGN_OR_RETURN(v1::JobSpec spec,
                   records::Parse<v1::JobSpec>(
                       {std::string(kJobFileName), std::move(job_file)}));
  spec.set_priority(record.status().priority());
  ASSIGN_OR_RETURN(const std::string meta_info,
                   ReadJobFile(store, id, kMetaInfoFileName));

  AttemptReader reader(id);
  RETURN_IF_ERROR(
      store.ForEach(KeyRange::Under(records::AttemptsPrefix(id)),
                    [&reader](const Row& row) { return reader.Read(row); }));
  return BuildJob(
      id, spec, meta_info,
      {std::move(lifecycle), std::move(reader).attempts(), retry_epoch});
}

}  // namespace jobtracker
