#include "server/convert/worker_messages.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "base/limits.h"
#include "base/status.h"
#include "base/text.h"
#include "proto/data_directory.h"
#include "scheduler/job/job_report.h"
#include "scheduler/resources/resource_kind.h"
#include "scheduler/workers/worker_info.h"
#include "server/convert/views.h"
#include "server/store/records.pb.h"

namespace jobtracker {
namespace {

constexpr size_t kMaxEndpointBytes = 2048;
constexpr size_t kMaxOrderBytes = 8 << 20;
constexpr int kMaxReports = 4 * kMaxSlots;
constexpr int64_t kLongestMillis = int64_t{1} << 40;

std::string Shorten(absl::string_view text, size_t max_bytes) {
  if (text.size() <= max_bytes) return std::string(text);
  return ToValidUtf8(text.substr(0, max_bytes));
}

Duration ToDuration(int64_t millis) {
  return Duration(std::clamp<int64_t>(millis, 0, kLongestMillis));
}

int64_t ToMemory(int64_t bytes) {
  return std::clamp<int64_t>(bytes, 0, kMaxMemoryBytes);
}

Allotment AllotmentOf(const v1::Resources& resources) {
  return {resources.memory_bytes(),
          {resources.units().begin(), resources.units().end()}};
}

absl::StatusOr<AttemptReport> ParseReport(const v1::AttemptReport& report) {
  const std::optional<AttemptId> id = ParseAttemptId(report.attempt_id());
  if (!id) return Invalid("'", report.attempt_id(), "' is no attempt ID");
  if (report.state() <= 0 || report.state() > v1::AttemptState_MAX) {
    return Invalid(report.attempt_id(), " has no state");
  }
  AttemptReport parsed = {
      .id = *id,
      .state = static_cast<AttemptState>(report.state()),
      .slots = std::clamp(report.slots(), 0, kMaxSlots),
      // Not a number counts as none.
      .progress = static_cast<float>(
          report.progress() > 0 ? std::min(report.progress(), 1.0) : 0),
      .elapsed = ToDuration(report.elapsed_ms()),
      .idle = ToDuration(report.idle_ms()),
      .message = Shorten(report.message(), kMaxMessageTextBytes),
      .worker_at_fault = report.worker_at_fault(),
      .output_missing = report.output_missing(),
      .job_committed = report.job_committed(),
      .failure_is_permanent = report.failure_is_permanent(),
      .read = {std::max<int64_t>(report.bytes_read(), 0),
               ToDuration(report.read_wait_ms())},
      .usage = {ToDuration(report.usage().cpu_ms()),
                ToMemory(report.usage().peak_memory_bytes())},
      .out_of_memory = report.out_of_memory(),
      .is_ahead = report.is_ahead()};
  if (report.has_resources()) {
    Allotment held = AllotmentOf(report.resources());
    RETURN_IF_ERROR(CheckUnitCounts(held.units));
    parsed.memory_limit = held.memory = ToMemory(held.memory);
    parsed.resources = ToResources(held);
  }
  for (const v1::Counter& counter : report.counters()) {
    if (parsed.counters.size() > kMaxCounters) break;
    parsed.counters[{Shorten(counter.group(), kMaxCounterNameBytes),
                     Shorten(counter.name(), kMaxCounterNameBytes)}] =
        counter.value();
  }
  return parsed;
}

records::LogTailsRecord::Tail TailOf(const v1::LogChunk& chunk) {
  const size_t size = chunk.data().size();
  const size_t cut = size - std::min(size, kLogTailBytes);
  records::LogTailsRecord::Tail tail;
  tail.set_offset(std::clamp<int64_t>(chunk.offset(), 0, INT64_MAX / 2) +
                  static_cast<int64_t>(cut));
  tail.set_data(chunk.data().substr(cut));
  return tail;
}

void Describe(const ShuffleEndpoint& endpoint, v1::ShuffleEndpoint& out) {
  out.set_address(endpoint.address);
  out.set_authority(endpoint.authority);
  out.set_server_name(endpoint.server_name);
}

// Records in job.split do not overlap, so each ends before any that starts
// later. Returns 0 if the next map's record does not start later.
int64_t SplitRecordSize(std::span<const TaskInProgress> maps, size_t map) {
  if (map + 1 == maps.size()) return 0;
  const int64_t start = maps[map].split.split_index.start_offset;
  const int64_t next = maps[map + 1].split.split_index.start_offset;
  return start >= 0 && next > start ? next - start : 0;
}

v1::Launch::Kind KindOf(StageKind kind) {
  switch (kind) {
    case StageKind::kPlan:
      return v1::Launch::KIND_JOB_PLAN;
    case StageKind::kSetup:
      return v1::Launch::KIND_JOB_SETUP;
    case StageKind::kMap:
      return v1::Launch::KIND_MAP;
    case StageKind::kReduce:
      return v1::Launch::KIND_REDUCE;
    case StageKind::kCommit:
      return v1::Launch::KIND_JOB_COMMIT;
    case StageKind::kAbort:
      return v1::Launch::KIND_JOB_ABORT;
  }
  return v1::Launch::KIND_UNSPECIFIED;
}

void DescribeStep(const JobInProgress& job, const AttemptId& id,
                  v1::Launch& out) {
  out.set_step_needs_grant(job.FindAttempt(id)->worker->fences_steps);
  out.set_succeeded_tasks(
      CountTasks(job, job.output_stage().kind(), TaskState::kSucceeded));
  for (const Attempt* revoked : job.grants().revoked()) {
    if (job.FindTask(revoked->id.task)->state != TaskState::kSucceeded) {
      out.add_revoked(ToString(revoked->id));
    }
  }
  out.set_job_submit_time_ms(ToMillis(job.lifecycle().submit_time));
  out.set_job_killed(job.lifecycle().outcome == JobState::kKilled);
}

void Describe(const Orders::Launch& launch, v1::Launch& out) {
  const JobInProgress& job = *launch.job;
  const Stage& stage = *job.FindStage(*StageKindOf(launch.id.task));
  out.set_attempt_id(ToString(launch.id));
  out.set_kind(KindOf(stage.kind()));
  out.set_job_file(job.job_file());
  out.set_job_uuid(job.settings().uuid);
  out.set_run(job.lifecycle().run);
  if (IsStep(stage.kind())) {
    DescribeStep(job, launch.id, out);
    return;
  }
  const TaskIndex task = stage.IndexOf(launch.id.task);
  out.set_partition(task);
  out.set_slots(static_cast<int32_t>(stage.slots_per_task()));
  if (stage.need().has_shared()) {
    *out.mutable_resources() =
        ToProto(Allotment{job.FindAttempt(launch.id)->memory_limit,
                          stage.need().units().counts()});
  }
  if (!stage.reads_splits()) return;
  out.set_is_ahead(launch.is_ahead);
  const TaskSplitIndex& index = stage.task(task).split.split_index;
  out.mutable_split_index()->set_split_location(index.split_location.data(),
                                                index.split_location.size());
  out.mutable_split_index()->set_start_offset(index.start_offset);
  out.set_split_size(SplitRecordSize(stage.tasks(), task));
  out.set_locality(
      static_cast<v1::Locality>(job.FindAttempt(launch.id)->locality));
}

}  // namespace

absl::StatusOr<WorkerInfo> ParseWorkerInfo(const v1::WorkerInfo& info,
                                           SessionId session) {
  const v1::ShuffleEndpoint& shuffle = info.shuffle();
  if (shuffle.ByteSizeLong() > kMaxEndpointBytes) {
    return Invalid("the shuffle endpoint is over the limit of ",
                   kMaxEndpointBytes, " bytes");
  }
  WorkerInfo parsed = {
      .session = session,
      .worker_id = info.worker_id(),
      .host = info.host(),
      .rack = info.rack(),
      .map_slots = info.map_slots(),
      .reduce_slots = info.reduce_slots(),
      .runners = {info.runners().begin(), info.runners().end()},
      .shuffle = {shuffle.address(), shuffle.authority(),
                  shuffle.server_name()},
      .fences_steps = info.fences_steps(),
      // A later release may have other ways, which are at least as good.
      .enforcement = static_cast<Enforcement>(
          std::clamp<int>(info.enforcement(), 0, v1::Enforcement_MAX)),
      .offered = AllotmentOf(info.resources()),
      .labels = {info.labels().begin(), info.labels().end()}};
  if (!info.capabilities().empty()) {
    parsed.capabilities = Capabilities::Of(info.capabilities());
  }
  for (const v1::DataDirectory& directory : info.data_directories()) {
    parsed.data_directories.push_back(FromProto(directory));
  }
  RETURN_IF_ERROR(CheckWorkerInfo(parsed));
  return parsed;
}

absl::StatusOr<WorkerCall> ParseHeartbeat(const v1::HeartbeatRequest& request) {
  if (request.attempts_size() > kMaxReports) {
    return Invalid("over the limit of ", kMaxReports, " attempts a heartbeat");
  }
  WorkerCall call = {.heartbeat = {request.session(), request.sequence()},
                     .epoch = request.epoch(),
                     .leaving = request.leaving(),
                     .log_answers = {request.log_answers().begin(),
                                     request.log_answers().end()}};
  if (request.held_jobs_size() > kMaxHeldJobs) {
    return Invalid("over the limit of ", kMaxHeldJobs, " held jobs");
  }
  for (const std::string& text : request.held_jobs()) {
    if (const std::optional<JobId> job = ParseJobId(text)) {
      call.held_jobs.push_back(*job);
    }
  }
  call.heartbeat.health = {
      request.draining(), Shorten(request.problem(), kMaxMessageTextBytes),
      request.can_end_jobs(), request.takes_launches_ahead()};
  call.heartbeat.reports.reserve(request.attempts_size());
  for (const v1::AttemptReport& report : request.attempts()) {
    ASSIGN_OR_RETURN(AttemptReport parsed, ParseReport(report));
    if (IsFinal(parsed.state) && !(report.stderr_tail().data().empty() &&
                                   report.stdout_tail().data().empty())) {
      records::LogTailsRecord tails;
      *tails.mutable_stderr_tail() = TailOf(report.stderr_tail());
      *tails.mutable_stdout_tail() = TailOf(report.stdout_tail());
      call.log_tails.emplace_back(parsed.id, tails.SerializeAsString());
    }
    call.heartbeat.reports.push_back(std::move(parsed));
  }
  return call;
}

v1::HeartbeatResponse ToProto(
    const Orders& orders,
    absl::FunctionRef<void(const JobId&, v1::Launch&)> finish) {
  v1::HeartbeatResponse response;
  size_t bytes = 0;
  for (const Orders::Launch& launch : orders.launches) {
    if (bytes > kMaxOrderBytes) break;
    v1::Launch& out = *response.add_launches();
    Describe(launch, out);
    finish(launch.id.task.job, out);
    bytes += out.ByteSizeLong();
  }
  for (const AttemptId& id : orders.kills) response.add_kills(ToString(id));
  for (const Orders::Commit& commit : orders.commits) {
    if (bytes > kMaxOrderBytes) break;
    v1::Commit& out = *response.add_commits();
    out.set_attempt_id(ToString(commit.id));
    for (const AttemptId& id : commit.revoked) out.add_revoked(ToString(id));
    out.set_job_commit_was_tried(commit.job_commit_was_tried);
    out.set_lease_ms(commit.lease.count());
    bytes += out.ByteSizeLong();
  }
  for (const AttemptId& id : orders.acknowledged) {
    response.add_acknowledged(ToString(id));
  }
  return response;
}

absl::StatusOr<ReduceCall> ParseReduceCall(
    const v1::ListMapOutputsRequest& request) {
  const std::optional<AttemptId> id = ParseAttemptId(request.attempt_id());
  if (!id || id->task.type != TaskType::kReduce) {
    return Invalid("'", request.attempt_id(), "' is no attempt of a reduce");
  }
  if (request.failures_size() > kMaxReports) {
    return Invalid("over the limit of ", kMaxReports, " failures a call");
  }
  ReduceCall call = {request.session(), *id, request.epoch(),
                     static_cast<size_t>(request.cursor()),
                     ToDuration(request.wait_ms())};
  for (const auto& failure : request.failures()) {
    if (const std::optional<AttemptId> map =
            ParseAttemptId(failure.attempt_id())) {
      call.failures.push_back({*map,
                               Shorten(failure.reason(), kMaxMessageTextBytes),
                               failure.out_of_reach() ? id : std::nullopt});
    }
  }
  std::ranges::stable_partition(call.failures, [](const FetchFailure& failure) {
    return !failure.out_of_reach_of;
  });
  return call;
}

v1::ListMapOutputsResponse ToProto(const MapOutputPage& page) {
  v1::ListMapOutputsResponse response;
  response.set_cursor(static_cast<int64_t>(page.cursor));
  absl::flat_hash_map<SessionId, int> sources;
  for (const MapOutputPage::Output& output : page.outputs) {
    v1::ListMapOutputsResponse::Output& out = *response.add_outputs();
    out.set_map(output.map);
    if (output.attempt == nullptr) continue;
    out.set_attempt_id(ToString(output.attempt->id));
    const auto [source, is_new] =
        sources.try_emplace(output.worker->session, response.sources_size());
    if (is_new) Describe(output.worker->shuffle, *response.add_sources());
    out.set_source(source->second);
  }
  return response;
}

}  // namespace jobtracker
