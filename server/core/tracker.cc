#include "server/core/tracker.h"

#include <algorithm>

#include "base/log.h"
#include "base/status.h"

namespace jobtracker {
namespace {

constexpr Duration kLongestIterationGap = std::chrono::milliseconds(500);
// A gap this long means that the tracker itself was not running, and so could
// not have heard from its workers.
constexpr Duration kGapOfPausedTracker = 3 * kLongestIterationGap;

constexpr size_t kMaxWorkers = 100'000;

}  // namespace

Tracker::Tracker(SchedulerConfig config, RecoveredState state,
                 absl::string_view cluster_secret, Time now)
    : scheduler_(std::move(config), state.epoch, now),
      tracker_start_(state.tracker_start),
      keys_(std::move(state.keys)),
      tickets_(cluster_secret) {
  for (WorkerInfo& worker : state.workers) {
    scheduler_.RestoreWorker(std::move(worker));
  }
  for (const std::string& host : state.drained_hosts) {
    scheduler_.RestoreDrainedHost(host);
  }
  for (DataHost& host : state.data_hosts) {
    scheduler_.RestoreDataHost(std::move(host));
  }
  for (auto& [name, program] : state.programs) {
    scheduler_.RestoreProgram(name, std::move(program));
  }
  for (std::unique_ptr<JobInProgress>& job : state.jobs) {
    OnJobAdded(*job);
    secrets_.AddJob(job->id(), std::move(state.secrets[job->id()]),
                    /*is_stored=*/true);
    scheduler_.RestoreJob(std::move(job));
  }
  for (const Worker& worker : cluster().workers().all()) {
    sessions_->Update(worker);
  }
}

void Tracker::BeginIteration(Time now) {
  const bool was_paused = now - cluster().now() > kGapOfPausedTracker;
  scheduler_.SetTime(now);
  if (was_paused) scheduler_.ExcuseSilence();
}

Time Tracker::EndIteration() {
  const Time now = cluster().now();
  // This comes first, since it may find that maps have to run again.
  const Time next_reduce_call = reduce_calls_.AnswerDue();
  const Time next_round = scheduler_.Schedule();
  for (const SessionId session : scheduler_.TakeEndedSessions()) {
    sessions_->Remove(session);
  }
  // These include every worker that has sent a heartbeat or been given a task.
  for (const SessionId session : scheduler_.TakeWorkersToNotify()) {
    sessions_->Update(*cluster().workers().Find(session));
    heartbeats_.AnswerIfUrgent(session);
  }
  return std::min({next_round, next_reduce_call, now + kLongestIterationGap,
                   heartbeats_.AnswerDue(now), job_waiters_.AnswerDue(now),
                   logs_.AnswerDue(now)});
}

Tracker::WriteUrgency Tracker::write_urgency() const {
  if (writes_.has_waiting_calls() || cluster().changes().has_waiters()) {
    return WriteUrgency::kAwaited;
  }
  return scheduler_.HasChanges() ? WriteUrgency::kCanWait
                                 : WriteUrgency::kNothingToWrite;
}

std::shared_ptr<const WriteBatch> Tracker::TakeWrite() {
  if (writes_.is_busy()) return writes_.TakeRetry(cluster().now());
  if (!scheduler_.HasChanges()) return nullptr;
  const Changes changes = scheduler_.TakeChanges();
  totals_.CountEndedAttempts(changes);
  return writes_.Begin(changes, cluster().epoch());
}

void Tracker::OnWritten(const absl::Status& status) {
  if (!status.ok()) {
    writes_.OnWriteFailed(status, cluster().now());
    return;
  }
  const Batch stored = writes_.OnWriteSucceeded();
  for (std::unique_ptr<JobInProgress>& job : scheduler_.OnStored(stored)) {
    OnJobRetired(*job);
    retired_.push_back(std::move(job));
  }
}

void Tracker::DropCalls() {
  heartbeats_.DropCalls();
  job_waiters_.DropCalls();
  logs_.DropCalls();
  reduce_calls_.DropCalls();
  writes_.DropCalls();
}

void Tracker::AddJob(std::unique_ptr<JobInProgress> job, const Limits& limits,
                     Reply<Done> reply, v1::JobSecrets secrets) {
  const JobId id = job->id();
  Change(
      [&]() -> absl::Status {
        const JobSettings& settings = job->settings();
        if (keys_.Find(settings.user, settings.key).value_or(id) != id) {
          return absl::AlreadyExistsError("another job has its key");
        }
        RETURN_IF_ERROR(quotas_.Check(settings.user, job->size(), limits));
        RETURN_IF_ERROR(scheduler_.AddJob(std::move(job)));
        OnJobAdded(*cluster().FindJob(id));
        secrets_.AddJob(id, std::move(secrets), /*is_stored=*/false);
        writes_.FinishUpload(id);
        return absl::OkStatus();
      },
      std::move(reply));
}

void Tracker::KillJob(const JobId& id, Reply<Done> reply) {
  Change([&] { return scheduler_.KillJob(id, "killed on request"); },
         std::move(reply));
}

void Tracker::SetPriority(const JobId& id, Priority priority,
                          Reply<Done> reply) {
  Change([&] { return scheduler_.SetPriority(id, priority); },
         std::move(reply));
}

void Tracker::SetDrained(const std::string& host, bool drained,
                         Reply<v1::SetHostDrainedResponse> reply) {
  const absl::StatusOr<HostId> id = store_status().ok()
                                        ? scheduler_.SetDrained(host, drained)
                                        : store_status();
  if (!id.ok()) {
    reply.Send(id.status());
    return;
  }
  v1::SetHostDrainedResponse response;
  for (const Worker* worker : cluster().workers().host(*id).workers) {
    response.set_workers(response.workers() + 1);
    response.set_running_attempts(response.running_attempts() +
                                  static_cast<int>(worker->attempts().size()));
  }
  AwaitStored(SendWhenDone(std::move(reply), response));
}

void Tracker::RetireHost(const std::string& host,
                         Reply<v1::RetireHostResponse> reply) {
  const absl::StatusOr<std::vector<std::string>> forgotten =
      store_status().ok() ? scheduler_.RetireHost(host) : store_status();
  if (!forgotten.ok()) {
    reply.Send(forgotten.status());
    return;
  }
  v1::RetireHostResponse response;
  response.mutable_forgotten_directories()->Add(forgotten->begin(),
                                                forgotten->end());
  AwaitStored(SendWhenDone(std::move(reply), response));
}

void Tracker::AwaitStored(Reply<Done> reply) {
  Change([] { return absl::OkStatus(); }, std::move(reply));
}

void Tracker::AwaitJobEnd(const JobId& id, Duration wait, Reply<Done> reply) {
  if (cluster().FindJob(id) == nullptr) {
    reply.Send(Done());
    return;
  }
  job_waiters_.Add(id, cluster().now() + wait, std::move(reply));
}

void Tracker::FetchLog(const WorkerInfo& writer, v1::LogRequest request,
                       LogProxy::ChunkReply reply) {
  const Worker* worker = cluster().workers().FindById(writer.worker_id);
  if (worker == nullptr || !worker->reachable() ||
      worker->info().credential != writer.credential) {
    reply.Send(absl::NotFoundError("is gone"));
    return;
  }
  const SessionId session = worker->session();
  logs_.Add(session, std::move(request), cluster().now(), std::move(reply));
  heartbeats_.AnswerIfUrgent(session);
}

void Tracker::Reconfigure(SchedulerConfig config) {
  scheduler_.Reconfigure(std::move(config));
  // A shorter expiry time must not catch workers whose heartbeats are parked.
  scheduler_.ExcuseSilence();
  ReleaseHeartbeats();
}

void Tracker::RemoveWorkersOf(const std::string& credential) {
  std::vector<SessionId> sessions;
  for (const Worker& worker : cluster().workers().all()) {
    if (worker.info().credential == credential) {
      sessions.push_back(worker.session());
    }
  }
  for (const SessionId session : sessions) {
    scheduler_.RemoveWorker(session, "its worker's credentials were revoked");
    heartbeats_.EndCall(session, SessionIsOver());
  }
}

void Tracker::Register(WorkerInfo info, std::optional<Duration> trying_for,
                       Reply<v1::RegisterResponse> reply) {
  const absl::Status id_is_free =
      trying_for ? scheduler_.CheckIsNoDuplicate(info, *trying_for)
                 : absl::OkStatus();
  if (!id_is_free.ok()) {
    reply.Send(id_is_free);
    return;
  }
  v1::RegisterResponse response;
  response.set_session(info.session);
  response.set_max_wait_ms(ParkedHeartbeats::kLongestWait.count());
  if (!info.data_directories.empty()) {
    response.set_data_key(tickets_.DataKey(info.session));
    response.set_time_ms(ToMillis(cluster().now()));
  }
  Change([&] { return AddWorker(std::move(info)); },
         SendWhenDone(std::move(reply), response));
}

void Tracker::Heartbeat(WorkerCall call, Reply<v1::HeartbeatResponse> reply) {
  const SessionId session = call.heartbeat.session;
  const int64_t sequence = call.heartbeat.sequence;
  const Worker* worker = FindWorker(session, call.credential);
  if (worker == nullptr) {
    reply.Send(SessionIsOver());
    return;
  }
  if (call.epoch > cluster().epoch()) {
    reply.Send(absl::UnavailableError("a later tracker has taken over"));
    return;
  }
  // Of two heartbeats from one worker, the earlier gets an empty answer,
  // whichever arrived first.
  if (!scheduler_.OnHeartbeat(std::move(call.heartbeat))) {
    reply.Send(v1::HeartbeatResponse());
    return;
  }
  heartbeats_.EndCall(session, v1::HeartbeatResponse());
  StoreLogTails(*worker, call);
  logs_.OnAnswers(session, std::move(call.log_answers));

  if (!call.leaving) {
    heartbeats_.Park(*worker,
                     {sequence, std::move(reply), std::move(call.held_jobs)});
    return;
  }
  LogInfo("worker ", worker->info().worker_id, " leaves");
  scheduler_.RemoveWorker(session, "its worker was stopped");
  AwaitStored(SendWhenDone(std::move(reply), v1::HeartbeatResponse()));
}

void Tracker::HangUp(SessionId session, int64_t sequence) {
  if (heartbeats_.Cancel(session, sequence)) scheduler_.OnHangUp(session);
}

void Tracker::ListMapOutputs(ReduceCall call,
                             Reply<v1::ListMapOutputsResponse> reply) {
  if (const Worker* worker = FindWorker(call.session, call.credential)) {
    reduce_calls_.Add(*worker, std::move(call), std::move(reply));
  } else {
    reply.Send(SessionIsOver());
  }
}

void Tracker::TakePlan(SessionId session, const AttemptId& attempt,
                       std::unique_ptr<JobInProgress> planned,
                       const Limits& limits, Reply<Done> reply) {
  Change(
      [&]() -> absl::Status {
        ASSIGN_OR_RETURN(const JobInProgress* job,
                         FindPlanningJob(session, attempt));
        // The job is counted anew, with its maps if it may have them.
        const std::string user = job->settings().user;
        quotas_.RemoveJob(user, job->size());
        job_files_->RemoveJob(job->id());
        absl::Status status = quotas_.CheckTasks(user, planned->size(), limits);
        if (status.ok()) {
          status = scheduler_.OnPlanned(session, attempt, std::move(planned));
        }
        // The plan has gone into this same object.
        OnJobAdded(*job);
        return status;
      },
      std::move(reply));
}

void Tracker::Change(absl::FunctionRef<absl::Status()> change,
                     Reply<Done> reply) {
  const absl::Status status = store_status().ok() ? change() : store_status();
  if (status.ok()) {
    writes_.ReplyWhenStored(scheduler_.AwaitChanges(), std::move(reply));
  } else {
    reply.Send(status);
  }
}

void Tracker::OnJobAdded(const JobInProgress& job) {
  quotas_.AddJob(job.settings().user, job.size());
  keys_.Add(job.settings().user, job.settings().key, job.id());
  job_files_->AddJob(job.id(), job.lifecycle().files);
}

void Tracker::OnJobRetired(const JobInProgress& job) {
  const JobState state = job.lifecycle().state;
  LogInfo(
      ToString(job.id()), " ",
      v1::JobState_Name(static_cast<int>(state)).substr(sizeof("JOB_STATE")));
  job_waiters_.OnJobEnded(job.id());
  quotas_.RemoveJob(job.settings().user, job.size());
  job_files_->RemoveJob(job.id());
  secrets_.RemoveJob(job.id());
  totals_.CountEndedJob(state);
}

absl::Status Tracker::AddWorker(WorkerInfo info) {
  if (cluster().workers().all().size() >= kMaxWorkers) {
    return absl::ResourceExhaustedError(
        absl::StrCat("over the limit of ", kMaxWorkers, " workers"));
  }
  if (const Worker* old = cluster().workers().FindById(info.worker_id);
      old != nullptr && old->info().credential != info.credential) {
    return absl::UnavailableError(
        "this worker ID is registered with other credentials, until that "
        "worker expires");
  }
  const DataHosts& data_hosts = cluster().workers().data_hosts();
  const HostId host = cluster().topology().Find(info.host).value_or(kNoHost);
  RETURN_IF_ERROR(data_hosts.CheckRoomFor(host, info));
  const DataHost before = data_hosts.Get(host);
  LogInfo("worker ", info.worker_id, " registers on ", info.host);
  const SessionId session = info.session;
  scheduler_.AddWorker(std::move(info));
  sessions_->Update(*cluster().workers().Find(session));
  const DataHost after = data_hosts.Get(host);
  for (const std::string& path : before.directories) {
    if (after.directories.contains(path)) continue;
    LogWarning(before.name, " no longer serves ", path,
               ", so jobs will pass it over");
  }
  return absl::OkStatus();
}

const Worker* Tracker::FindWorker(SessionId session,
                                  const std::string& credential) const {
  const Worker* worker = cluster().workers().Find(session);
  return worker != nullptr && worker->info().credential == credential ? worker
                                                                      : nullptr;
}

void Tracker::StoreLogTails(const Worker& worker, WorkerCall& call) {
  for (auto& [id, tails] : call.log_tails) {
    const JobInProgress* job = cluster().FindJob(id.task.job);
    const Attempt* attempt = job == nullptr ? nullptr : job->FindAttempt(id);
    // A worker repeats a result until it is acknowledged. Its logs are written
    // only once, in the same batch as the result.
    const auto ack =
        std::ranges::find(worker.pending_acks(), id, &PendingAck::id);
    if (attempt != nullptr && attempt->worker->session == worker.session() &&
        ack != worker.pending_acks().end() &&
        ack->batch == cluster().changes().open_batch()) {
      writes_.AddLogTails(id, std::move(tails));
    }
  }
}

}  // namespace jobtracker
