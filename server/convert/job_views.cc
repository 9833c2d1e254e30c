#include "server/convert/job_views.h"

#include <algorithm>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/numbers.h"
#include "base/status.h"
#include "scheduler/explain.h"
#include "scheduler/job/job_report.h"
#include "scheduler/time_left.h"
#include "server/convert/views.h"
#include "server/store/records.h"

namespace jobtracker {
namespace {

void Describe(const Comparison& comparison, v1::Comparison& out) {
  out.set_wait_ms(comparison.wait.count());
  out.set_cost_ms(comparison.cost.count());
}

void Describe(const LearnedCosts::Attempts& attempts,
              v1::LearnedCosts::Attempts& out) {
  out.set_of_job(attempts.of_job);
  out.set_of_program(attempts.of_program);
  out.set_of_cluster(attempts.of_cluster);
}

void Describe(const LearnedCosts& costs, v1::LearnedCosts& out) {
  out.set_fixed_seconds(costs.fixed_seconds);
  out.set_seconds_per_byte(costs.seconds_per_byte);
  out.set_rack_local_slowdown(costs.slowdown.rack_local);
  out.set_off_rack_slowdown(costs.slowdown.off_rack);
  Describe(costs.time_attempts, *out.mutable_time_attempts());
  Describe(costs.rack_local_attempts, *out.mutable_rack_local_attempts());
  Describe(costs.off_rack_attempts, *out.mutable_off_rack_attempts());
}

void Describe(const Attempt& attempt, v1::Attempt& out) {
  out.set_attempt_id(ToString(attempt.id));
  out.set_state(ToProto(attempt.state));
  out.set_host(attempt.worker->host);
  out.set_locality(ToProto(attempt.locality));
  out.set_placement_reason(ToProto(attempt.reason));
  out.set_start_time_ms(ToMillis(attempt.start));
  out.set_finish_time_ms(ToMillis(attempt.finish));
  out.set_progress(attempt.progress);
  out.set_message(attempt.message);
  out.set_output_lost(attempt.output_lost);
  if (attempt.comparison)
    Describe(*attempt.comparison, *out.mutable_comparison());
  out.set_bytes_read(attempt.read.bytes);
  out.set_read_wait_ms(attempt.read.wait.count());
  out.mutable_usage()->set_cpu_ms(attempt.usage.cpu.count());
  out.mutable_usage()->set_peak_memory_bytes(attempt.usage.peak_memory);
  out.set_memory_limit_bytes(attempt.memory_limit);
  out.set_out_of_memory(attempt.out_of_memory);
}

void Describe(const JobInProgress& job, const TaskId& id, v1::Task& out) {
  const TaskInProgress& task = *job.FindTask(id);
  out.set_task_id(ToString(id));
  out.set_state(static_cast<v1::TaskState>(ReportedState(job, task.state)));
  out.set_input_data_length(task.split.input_data_length);
  for (const LocationIndex location : task.split.locations) {
    out.add_locations(job.location_names()[location]);
  }
  out.mutable_split_index()->set_split_location(
      std::string(task.split.split_index.split_location));
  out.mutable_split_index()->set_start_offset(
      task.split.split_index.start_offset);
  std::vector<const Attempt*> attempts;
  for (const Attempt& attempt : task.attempts()) attempts.push_back(&attempt);
  std::ranges::sort(attempts, {}, &Attempt::id);
  for (const Attempt* attempt : attempts) {
    Describe(*attempt, *out.add_attempts());
  }
}

// Attempts that are running add nothing to the progress here.
void Describe(const records::JobSummary::Stage& stage, bool job_succeeded,
              v1::TaskCounts& out) {
  out.set_total(stage.total());
  out.set_pending(stage.pending());
  out.set_running(stage.running());
  out.set_succeeded(stage.succeeded());
  out.set_failed(stage.failed());
  out.set_killed(stage.killed());
  out.set_progress(job_succeeded ? 1
                                 : stage.succeeded() /
                                       std::max(1.0, 1.0 * stage.total()));
}

v1::JobUsage UsageOf(const records::JobSummary& summary) {
  v1::JobUsage usage;
  for (const auto& [stage, memory] :
       {std::pair(&summary.maps(), usage.mutable_map_memory()),
        {&summary.reduces(), usage.mutable_reduce_memory()}}) {
    usage.set_cpu_ms(SaturatingAdd(usage.cpu_ms(), stage->cpu_ms()));
    usage.set_largest_cpu_ms(
        std::max(usage.largest_cpu_ms(), stage->largest_cpu_ms()));
    usage.set_peak_memory_bytes(
        std::max(usage.peak_memory_bytes(), stage->peak_memory_bytes()));
    memory->set_reserved_bytes(stage->memory_bytes());
    memory->set_first_reserved_bytes(stage->first_memory_bytes());
    memory->set_peak_bytes(stage->peak_memory_bytes());
  }
  return usage;
}

void SumUpProgress(v1::JobStatus& status) {
  const double maps = status.maps().progress();
  status.set_progress(status.reduces().total() == 0
                          ? maps
                          : (maps + status.reduces().progress()) / 2);
}

std::vector<v1::Attempt> LastFailuresOfGivenUpTasks(const JobInProgress& job) {
  constexpr int64_t kMost = 100;
  const int64_t wanted =
      std::min(kMost, CountMapsAndReduces(job, TaskState::kFailed));
  const std::span<const Attempt* const> failed = job.attempts().failed();
  absl::flat_hash_set<const TaskInProgress*> seen;
  std::vector<v1::Attempt> found;
  for (auto at = failed.rbegin();
       at != failed.rend() && std::ssize(found) < wanted; ++at) {
    const TaskId& id = (*at)->id.task;
    const TaskInProgress* task = job.FindTask(id);
    if (IsMapOrReduce(id.type) && task->state == TaskState::kFailed &&
        seen.insert(task).second) {
      Describe(**at, found.emplace_back());
    }
  }
  return found;
}

}  // namespace

v1::JobStatus StatusOf(const records::JobSummary& summary) {
  v1::JobStatus status;
  status.set_job_id(summary.job_id());
  status.set_name(summary.name());
  status.set_state(static_cast<v1::JobState>(summary.state()));
  status.set_queue(summary.queue());
  status.set_priority(static_cast<v1::Priority>(summary.priority()));
  status.set_input_length(summary.input_length());
  status.set_failure(summary.failure());
  const bool succeeded = status.state() == v1::JOB_STATE_SUCCEEDED;
  Describe(summary.maps(), succeeded, *status.mutable_maps());
  Describe(summary.reduces(), succeeded, *status.mutable_reduces());
  SumUpProgress(status);
  for (const records::Counter& stored : summary.counters()) {
    v1::Counter& counter = *status.add_counters();
    counter.set_group(stored.group());
    counter.set_name(stored.name());
    counter.set_value(stored.value());
  }
  status.set_submit_time_ms(summary.submit_time_ms());
  status.set_finish_time_ms(summary.finish_time_ms());
  status.set_run(summary.run());
  status.set_user(summary.user());
  *status.mutable_usage() = UsageOf(summary);
  *status.mutable_after() = summary.after();
  status.set_runner(summary.runner());
  *status.mutable_files() = summary.files();
  status.set_key(summary.key());
  status.set_output(summary.output());
  *status.mutable_warnings() = summary.warnings();
  if (status.state() == v1::JOB_STATE_PREP) {
    *status.mutable_waits_for() = summary.waits_for();
  }
  status.set_stopped_by(summary.stopped_by());
  status.set_failed_task_id(summary.failed_task_id());
  status.set_retried_with(summary.retried_with());
  return status;
}

v1::JobStatus LiveStatusOf(const Cluster& cluster, const JobInProgress& job) {
  v1::JobStatus status = StatusOf(records::SummaryOf(job));
  status.mutable_maps()->set_progress(FractionDone(job, job.maps()));
  if (const Stage* reduces = job.FindStage(StageKind::kReduce)) {
    status.mutable_reduces()->set_progress(FractionDone(job, *reduces));
  }
  SumUpProgress(status);
  status.set_maps_time_left_ms(
      TimeLeftForMaps(cluster, job.id()).value_or(Duration::zero()).count());
  if (job.ended()) {
    status.set_state(v1::JOB_STATE_RUNNING);
    status.clear_finish_time_ms();
  }
  return status;
}

absl::StatusOr<v1::ListTasksResponse> TasksOf(
    const JobInProgress& job, const v1::ListTasksRequest& request) {
  v1::ListTasksResponse page;
  if (!request.task_id().empty()) {
    const std::optional<TaskId> id = ParseTaskId(request.task_id());
    if (!id || !IsMapOrReduce(id->type) || job.FindTask(*id) == nullptr) {
      return absl::NotFoundError(
          absl::StrCat(ToString(job.id()), " has no task ", request.task_id()));
    }
    Describe(job, *id, *page.add_tasks());
    return page;
  }
  uint32_t next = 0;
  if (!request.page_token().empty() &&
      !absl::SimpleAtoi(request.page_token(), &next)) {
    return Invalid("bad page token");
  }
  for (size_t bytes = 0; next < job.size() && bytes < kPageBytes &&
                         page.tasks_size() < PageSize(request.page_size());
       ++next) {
    v1::Task& task = *page.add_tasks();
    const auto index = static_cast<int32_t>(next);
    const Stage& maps = job.maps();
    Describe(job,
             index < maps.size() ? maps.IdOf(index)
                                 : job.output_stage().IdOf(index - maps.size()),
             task);
    bytes += task.ByteSizeLong();
  }
  if (next < job.size()) page.set_next_page_token(absl::StrCat(next));
  return page;
}

RecentAttempts RecentAttemptsOf(const JobInProgress& job) {
  constexpr size_t kLatest = 2000;
  constexpr size_t kFailed = 20;
  absl::flat_hash_set<const Attempt*> shown;
  RecentAttempts recent;
  const auto show = [&](const Attempt& attempt) {
    if (IsMapOrReduce(attempt.id.task.type) && shown.insert(&attempt).second) {
      Describe(attempt, recent.latest.emplace_back());
    }
  };
  const std::pmr::deque<Attempt>& all = job.attempts().all();
  recent.are_all = all.size() <= kLatest;
  for (size_t i = all.size() - std::min(all.size(), kLatest); i < all.size();
       ++i)
    show(all[i]);
  for (const Attempt* attempt : job.attempts().live()) {
    if (shown.size() == 2 * kLatest) break;
    show(*attempt);
  }
  recent.failures = job.attempts().failed().size();
  for (const Attempt* attempt :
       job.attempts().failed().last(std::min(recent.failures, kFailed))) {
    Describe(*attempt, recent.failed.emplace_back());
  }
  recent.given_up = LastFailuresOfGivenUpTasks(job);
  return recent;
}

v1::JobExplanation LastingExplanationOf(const Cluster& cluster,
                                        const JobInProgress& job) {
  constexpr int kExamples = 10;
  v1::JobExplanation out;
  absl::flat_hash_set<HostId> seen;
  for (const std::string& name : job.location_names()) {
    const HostId host = cluster.topology().Find(name).value_or(kNoHost);
    if (host != kNoHost && !seen.insert(host).second) continue;
    out.set_hosts(out.hosts() + 1);
    if (cluster.workers().MapSlotsOn(host) > 0) continue;
    out.set_hosts_without_worker(out.hosts_without_worker() + 1);
    if (out.hosts_without_worker() <= kExamples) {
      out.add_example_hosts_without_worker(name);
    }
  }
  if (const std::optional<LearnedCosts>& costs = job.lifecycle().costs) {
    Describe(*costs, *out.mutable_costs());
  }
  return out;
}

v1::JobExplanation ExplanationOf(const Cluster& cluster,
                                 const JobInProgress& job) {
  const Explanation explanation = Explain(cluster, job.id());
  v1::JobExplanation out = LastingExplanationOf(cluster, job);
  *out.mutable_status() = LiveStatusOf(cluster, job);
  out.set_wait_reason(
      static_cast<v1::JobExplanation::WaitReason>(explanation.reason));
  out.set_slots_per_map(job.settings().slots_per_map);
  out.set_slots_available(static_cast<int32_t>(explanation.slots_available));
  const Stage& waiting = *job.FindStage(explanation.stage);
  *out.mutable_needed() =
      ToProto(Allotment{waiting.memory(), waiting.need().units().counts()});
  out.mutable_labels()->insert(job.settings().labels.begin(),
                               job.settings().labels.end());
  out.set_is_about_reduces(explanation.stage == StageKind::kReduce);
  if (const Worker* largest = explanation.largest_worker) {
    out.set_largest_worker_host(largest->info().host);
    *out.mutable_largest_worker() = ToProto(largest->info().offered);
  }
  out.set_runner(job.settings().runner);
  *out.mutable_missing_capabilities() =
      ToProto(explanation.missing_capabilities);
  for (const std::string& host : explanation.avoided_hosts) {
    out.add_avoided_hosts(host);
  }
  out.mutable_missing_hosts()->Add(explanation.missing_hosts.begin(),
                                   explanation.missing_hosts.end());
  out.set_fails_in_ms(explanation.fails_in.count());
  if (!out.has_costs()) Describe(explanation.costs, *out.mutable_costs());
  if (explanation.comparison) {
    const auto& [map, comparison] = *explanation.comparison;
    out.set_compared_task_id(ToString(job.maps().IdOf(map)));
    Describe(comparison, *out.mutable_comparison());
  }
  return out;
}

}  // namespace jobtracker
