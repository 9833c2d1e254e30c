#include "server/store/records.h"

#include "absl/container/flat_hash_map.h"
#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "scheduler/job/job_report.h"
#include "server/store/cost_records.h"
#include "splitmeta/input_split.h"
#include "splitmeta/job_files.h"

namespace jobtracker::records {
namespace {

std::string Sortable(const JobId& job) {
  return absl::StrFormat("%012d_%010d", job.tracker_start, job.number);
}

template <typename Id>
std::string TextOf(const std::optional<Id>& id) {
  return id ? ToString(*id) : "";
}

void EncodeCounters(const Counters& counters,
                    google::protobuf::RepeatedPtrField<Counter>& out) {
  for (const auto& [key, value] : counters) {
    Counter& counter = *out.Add();
    counter.set_group(key.first);
    counter.set_name(key.second);
    counter.set_value(value);
  }
}

void Summarize(const JobInProgress& job, StageKind kind,
               JobSummary::Stage& out) {
  const Stage* stage = job.FindStage(kind);
  if (stage == nullptr) return;
  out.set_total(stage->size());
  out.set_pending(CountTasks(job, kind, TaskState::kPending));
  out.set_running(CountTasks(job, kind, TaskState::kRunning));
  out.set_succeeded(CountTasks(job, kind, TaskState::kSucceeded));
  out.set_failed(CountTasks(job, kind, TaskState::kFailed));
  out.set_killed(CountTasks(job, kind, TaskState::kKilled));
  const StageStatistics& statistics = stage->statistics();
  out.set_cpu_ms(statistics.cpu_time.count());
  out.set_largest_cpu_ms(statistics.largest.cpu.count());
  out.set_peak_memory_bytes(statistics.largest.peak_memory);
  out.set_memory_bytes(stage->memory());
  out.set_first_memory_bytes(stage->definition().memory);
}

JobRecord EncodeJob(const JobInProgress& job) {
  const JobLifecycle& lifecycle = job.lifecycle();
  JobRecord record;
  *record.mutable_summary() = SummaryOf(job);
  if (lifecycle.outcome) record.set_outcome(Number(*lifecycle.outcome));
  record.set_runs_of_kept_output(lifecycle.runs_of_kept_output);
  record.set_submit_epoch(lifecycle.submit_epoch);
  record.set_run_epoch(lifecycle.run_epoch);
  EncodeCounters(lifecycle.counters, *record.mutable_task_counters());
  record.mutable_file_revisions()->insert(lifecycle.files.by_name.begin(),
                                          lifecycle.files.by_name.end());
  if (lifecycle.costs) *record.mutable_costs() = EncodeCosts(*lifecycle.costs);
  return record;
}

WorkerRecord EncodeWorker(const WorkerInfo& worker) {
  WorkerRecord record;
  record.set_session(worker.session);
  record.set_credential(worker.credential);
  WorkerRecord::Info& info = *record.mutable_info();
  info.set_worker_id(worker.worker_id);
  info.set_host(worker.host);
  info.set_rack(worker.rack);
  info.set_map_slots(worker.map_slots);
  info.set_reduce_slots(worker.reduce_slots);
  info.mutable_runners()->Add(worker.runners.begin(), worker.runners.end());
  info.mutable_shuffle()->set_address(worker.shuffle.address);
  info.mutable_shuffle()->set_authority(worker.shuffle.authority);
  info.mutable_shuffle()->set_server_name(worker.shuffle.server_name);
  info.set_fences_steps(worker.fences_steps);
  info.set_enforcement(Number(worker.enforcement));
  info.set_memory_bytes(worker.offered.memory);
  info.mutable_units()->insert(worker.offered.units.begin(),
                               worker.offered.units.end());
  info.mutable_labels()->insert(worker.labels.begin(), worker.labels.end());
  if (worker.capabilities) {
    info.set_declares_capabilities(true);
    for (const int number : worker.capabilities->numbers()) {
      info.add_capabilities(number);
    }
  }
  for (const DataDirectory& directory : worker.data_directories) {
    WorkerRecord::DataDirectory& added = *info.add_data_directories();
    added.set_path(directory.path);
    added.set_writable(directory.writable);
    added.set_fingerprint(directory.fingerprint);
  }
  return record;
}

DataHostRecord EncodeDataHost(const DataHost& host) {
  DataHostRecord record;
  record.mutable_directories()->Add(host.directories.begin(),
                                    host.directories.end());
  record.set_only_worker_id(host.only_worker_id);
  return record;
}

AttemptsRecord EncodeAttempts(const std::vector<const Attempt*>& attempts) {
  AttemptsRecord record;
  absl::flat_hash_map<SessionId, int> workers;
  for (const Attempt* attempt : attempts) {
    const auto [worker, is_new] =
        workers.try_emplace(attempt->worker->session, record.workers_size());
    if (is_new) {
      AttemptsRecord::Worker& added = *record.add_workers();
      added.set_session(attempt->worker->session);
      added.set_worker_id(attempt->worker->worker_id);
      added.set_host(attempt->worker->host);
      added.set_credential(attempt->worker->credential);
      added.set_fences_steps(attempt->worker->fences_steps);
    }
    AttemptsRecord::Attempt& added = *record.add_attempts();
    added.set_type(static_cast<int>(attempt->id.task.type));
    added.set_task(attempt->id.task.index);
    added.set_number(attempt->id.number);
    added.set_run(attempt->run);
    added.set_worker(worker->second);
    added.set_state(Number(attempt->state));
    added.set_locality(Number(attempt->locality));
    added.set_reason(Number(attempt->reason));
    added.set_granted(attempt->granted);
    added.set_output_lost(attempt->output_lost);
    added.set_start_time_ms(ToMillis(attempt->start));
    added.set_finish_time_ms(ToMillis(attempt->finish));
    if (attempt->time_in_slots) {
      added.set_time_in_slots_ms(attempt->time_in_slots->count());
    }
    added.set_message(attempt->message);
    added.set_bytes_read(attempt->read.bytes);
    added.set_read_wait_ms(attempt->read.wait.count());
    added.set_cpu_ms(attempt->usage.cpu.count());
    added.set_peak_memory_bytes(attempt->usage.peak_memory);
    added.set_memory_limit_bytes(attempt->memory_limit);
    added.set_out_of_memory(attempt->out_of_memory);
    added.set_raised_memory_bytes(attempt->raised_memory);
    if (const std::optional<Comparison>& comparison = attempt->comparison) {
      added.mutable_comparison()->set_wait_ms(comparison->wait.count());
      added.mutable_comparison()->set_cost_ms(comparison->cost.count());
    }
  }
  return record;
}

}  // namespace

std::string UploadKey(const JobId& job) { return kUploads + Sortable(job); }

std::string HeadKey(const JobId& job) { return kHeads + Sortable(job); }

std::string SizeKey(const JobId& job) { return kSizes + Sortable(job); }

std::string JobSecretsKey(const JobId& job) {
  return kJobSecrets + Sortable(job);
}

std::string JobPrefix(const JobId& job) {
  return absl::StrCat("job/", Sortable(job), "/");
}

std::string AttemptsPrefix(const JobId& job) {
  return JobPrefix(job) + "attempts/";
}

std::string FileKey(const JobId& job, absl::string_view name, int64_t chunk) {
  return absl::StrFormat("%sfile/%08d/%s", JobPrefix(job), chunk, name);
}

std::string LogTailsKey(const AttemptId& attempt) {
  return absl::StrCat(JobPrefix(attempt.task.job), "logs/", ToString(attempt));
}

std::optional<JobId> JobOfKey(absl::string_view key) {
  key.remove_prefix(key.find('/') + 1);
  return ParseJobId(absl::StrCat("job_", key.substr(0, key.find('/'))));
}

KeyKind KindOfKey(absl::string_view key) {
  const std::vector<absl::string_view> parts =
      absl::StrSplit(key, absl::MaxSplits('/', 4));
  if (parts[0] == "head") return KeyKind::kHead;
  if (parts[0] != "job" || parts.size() < 4) return KeyKind::kOther;
  if (parts[2] == "logs") return KeyKind::kLogTails;
  const bool is_task_file =
      parts[2] == "file" &&
      (parts.back().substr(0, parts.back().find('/')) == kSplitFileName ||
       absl::StartsWith(parts.back(), kShippedFilePrefix));
  return is_task_file ? KeyKind::kTaskFile : KeyKind::kJobRecord;
}

void DeleteJob(const JobId& job, WriteBatch& batch) {
  batch.deletions.push_back(KeyRange::Only(UploadKey(job)));
  batch.deletions.push_back(KeyRange::Only(HeadKey(job)));
  batch.deletions.push_back(KeyRange::Only(SizeKey(job)));
  batch.deletions.push_back(KeyRange::Under(JobPrefix(job)));
}

JobSummary SummaryOf(const JobInProgress& job) {
  const JobLifecycle& lifecycle = job.lifecycle();
  JobSummary summary;
  summary.set_job_id(ToString(job.id()));
  summary.set_name(job.settings().name);
  summary.set_state(Number(lifecycle.state));
  summary.set_queue(job.settings().queue);
  summary.set_priority(Number(job.settings().priority));
  summary.set_input_length(job.input_length());
  summary.set_failure(lifecycle.failure);
  Summarize(job, StageKind::kMap, *summary.mutable_maps());
  Summarize(job, StageKind::kReduce, *summary.mutable_reduces());
  EncodeCounters(AllCounters(job), *summary.mutable_counters());
  summary.set_submit_time_ms(ToMillis(lifecycle.submit_time));
  summary.set_finish_time_ms(ToMillis(lifecycle.finish_time));
  summary.set_run(lifecycle.run);
  summary.set_user(job.settings().user);
  summary.set_runner(job.settings().runner);
  summary.mutable_files()->Add(job.settings().files.begin(),
                               job.settings().files.end());
  summary.set_key(job.settings().key);
  summary.set_output(job.settings().output);
  summary.mutable_warnings()->Add(job.settings().warnings.begin(),
                                  job.settings().warnings.end());
  for (const JobId& id : job.settings().predecessors) {
    summary.add_after(ToString(id));
  }
  for (const JobId& id : lifecycle.waits_for) {
    summary.add_waits_for(ToString(id));
  }
  summary.set_stopped_by(TextOf(lifecycle.stopped_by));
  summary.set_failed_task_id(TextOf(lifecycle.failed_task));
  summary.set_retried_with(TextOf(lifecycle.retried_with));
  return summary;
}

WriteBatch Encode(const Changes& changes, int epoch) {
  WriteBatch batch;
  for (const auto& [job, attempts] : changes.jobs) {
    batch.puts.push_back(
        {HeadKey(job->id()), EncodeJob(*job).SerializeAsString()});
    if (attempts.empty()) continue;
    batch.puts.push_back(
        {absl::StrFormat("%s%010d/%020d", AttemptsPrefix(job->id()), epoch,
                         changes.batch),
         EncodeAttempts(attempts).SerializeAsString()});
  }
  for (const auto& [session, info] : changes.workers) {
    const std::string key = absl::StrFormat("%s%016x", kWorkers, session);
    if (info == nullptr) {
      batch.deletions.push_back(KeyRange::Only(key));
      continue;
    }
    batch.puts.push_back({key, EncodeWorker(*info).SerializeAsString()});
  }
  for (const auto& [host, drained] : changes.drained_hosts) {
    if (drained) {
      batch.puts.push_back({kDrainedHosts + host, ""});
    } else {
      batch.deletions.push_back(KeyRange::Only(kDrainedHosts + host));
    }
  }
  for (const auto& [name, host] : changes.data_hosts) {
    if (host.directories.empty()) {
      batch.deletions.push_back(KeyRange::Only(kDataHosts + name));
    } else {
      batch.puts.push_back(
          {kDataHosts + name, EncodeDataHost(host).SerializeAsString()});
    }
  }
  for (const auto& [name, program] : changes.programs) {
    if (program == nullptr) {
      batch.deletions.push_back(KeyRange::Only(kPrograms + name));
    } else {
      batch.puts.push_back(
          {kPrograms + name, EncodeProgram(*program).SerializeAsString()});
    }
  }
  return batch;
}

}  // namespace jobtracker::records
