#include "server/core/tracker.h"

#include <algorithm>

#include "base/log.h"
#include "base/status.h"
#include "server/store/records.h"

namespace jobtracker {
namespace {

using std::chrono::seconds;

// Turns come at least this often, so a longer gap means that the tracker itself
// was not running, and that workers could not have been heard.
constexpr Duration kLongestTurnGap = std::chrono::milliseconds(500);
constexpr Duration kPause = 3 * kLongestTurnGap;

constexpr Duration kLongestParking = seconds(10);
constexpr Duration kWriteRetryDelay = std::chrono::milliseconds(500);
constexpr Duration kLogFetchTimeout = seconds(3);
constexpr size_t kMaxWorkers = 100'000;

absl::Status SessionIsOver() {
  return absl::NotFoundError("the session is over; register again");
}

}  // namespace

Tracker::Tracker(SchedulerConfig config, RecoveredState state, Time now)
    : scheduler_(std::move(config), state.epoch, now),
      tracker_start_(state.tracker_start) {
  for (WorkerInfo& worker : state.workers) {
    scheduler_.RestoreWorker(std::move(worker));
  }
  for (const std::string& host : state.drained_hosts) {
    scheduler_.RestoreDrainedHost(host);
  }
  for (std::unique_ptr<JobInProgress>& job : state.jobs) {
    job->IndexHosts(scheduler_.ResolveHosts(job->location_names()));
    CountLoad(*job, 1);
    scheduler_.RestoreJob(std::move(job));
  }
}

void Tracker::BeginTurn(Time now) {
  const bool was_paused = now - cluster().now > kPause;
  scheduler_.SetTime(now);
  if (was_paused) scheduler_.ExcuseSilence();
}

Time Tracker::EndTurn() {
  const Time now = cluster().now;
  // This comes first, since it may find that maps have to run again.
  const Time next_listing = reduce_calls_.AnswerDue();
  const Time next_round = scheduler_.Schedule();
  for (const SessionId session : scheduler_.TakeWorkersWithNews()) {
    AnswerIfUrgent(session);
  }
  ReleaseHeartbeats(now);
  job_waiters_.Expire(
      now, [](const auto&, Reply<Done> reply) { reply.Send(Done()); });
  log_fetches_.Expire(
      now, [](int64_t, LogFetch fetch) { fetch.reply.Send(std::nullopt); });
  return std::min({next_round, next_listing, now + kLongestTurnGap,
                   heartbeats_.next_deadline(), job_waiters_.next_deadline(),
                   log_fetches_.next_deadline()});
}

std::shared_ptr<const WriteBatch> Tracker::TakeWrite() {
  if (write_ != nullptr) {
    if (!write_again_at_ || cluster().now < *write_again_at_) return nullptr;
    write_again_at_.reset();
    return write_;
  }
  if (!scheduler_.HasChanges()) return nullptr;
  const Changes changes = scheduler_.TakeChanges();
  CountEnds(changes);
  WriteBatch batch = records::Encode(changes, cluster().epoch);
  for (const JobId& id : std::exchange(finished_uploads_, {})) {
    batch.deletions.push_back(KeyRange::Only(records::UploadKey(id)));
  }
  for (auto& [id, tails] : std::exchange(log_tails_, {})) {
    batch.puts.push_back({records::LogTailsKey(id), std::move(tails)});
  }
  write_batch_ = changes.batch;
  write_ = std::make_shared<const WriteBatch>(std::move(batch));
  return write_;
}

void Tracker::OnWritten(const absl::Status& status) {
  if (!status.ok()) {
    const absl::Status error = absl::UnavailableError(
        absl::StrCat("the tracker cannot write its store: ", status.message()));
    if (std::exchange(store_status_, error) != error) LogError(error.message());
    write_again_at_ = cluster().now + kWriteRetryDelay;
    for (auto& [batch, reply] : std::exchange(awaiting_store_, {})) {
      reply.Send(error);
    }
    return;
  }
  if (!std::exchange(store_status_, {}).ok()) LogInfo("the store works again");
  write_.reset();

  for (std::unique_ptr<JobInProgress>& job :
       scheduler_.OnStored(write_batch_)) {
    LogInfo(ToString(job->id()), " ",
            v1::JobState_Name(static_cast<int>(job->progress().state))
                .substr(sizeof("JOB_STATE")));
    const auto& waiters = job_waiters_.entries();
    for (auto waiter = waiters.lower_bound({job->id(), 0});
         waiter != waiters.end() && waiter->first.first == job->id();) {
      job_waiters_.Take((waiter++)->first)->Send(Done());
    }
    CountLoad(*job, -1);
    ++totals_.jobs[job->progress().state];
    retired_.push_back(std::move(job));
  }
  for (; !awaiting_store_.empty() &&
         cluster().IsStored(awaiting_store_.front().first);
       awaiting_store_.pop_front()) {
    awaiting_store_.front().second.Send(Done());
  }
}

void Tracker::Change(absl::FunctionRef<absl::Status()> change,
                     Reply<Done> reply) {
  const absl::Status status = store_status_.ok() ? change() : store_status_;
  if (status.ok()) {
    awaiting_store_.emplace_back(scheduler_.AwaitChanges(), std::move(reply));
  } else {
    reply.Send(status);
  }
}

absl::Status Tracker::CheckLoad(const std::string& user, int64_t tasks,
                                const Limits& limits) const {
  const auto found = load_of_user_.find(user);
  const Load load = found == load_of_user_.end() ? Load() : found->second;
  if (load.jobs >= limits.max_jobs_per_user) {
    return OverLimit(user + "'s unfinished jobs would be", "max_jobs_per_user",
                     absl::StrCat(limits.max_jobs_per_user));
  }
  if (load.tasks + tasks > limits.max_tasks_per_user) {
    return OverLimit("the tasks of " + user + "'s unfinished jobs would be",
                     "max_tasks_per_user",
                     absl::StrCat(limits.max_tasks_per_user));
  }
  return absl::OkStatus();
}

void Tracker::AddJob(std::unique_ptr<JobInProgress> job, const Limits& limits,
                     Reply<Done> reply) {
  const JobId id = job->id();
  Change(
      [&]() -> absl::Status {
        RETURN_IF_ERROR(CheckLoad(job->settings().user, job->size(), limits));
        RETURN_IF_ERROR(scheduler_.AddJob(std::move(job)));
        CountLoad(*cluster().FindJob(id), 1);
        finished_uploads_.push_back(id);
        return absl::OkStatus();
      },
      std::move(reply));
}

void Tracker::AwaitJobEnd(const JobId& id, Duration wait, Reply<Done> reply) {
  if (cluster().FindJob(id) == nullptr) {
    reply.Send(Done());
    return;
  }
  job_waiters_.Add({id, ++last_call_number_}, cluster().now + wait,
                   std::move(reply));
}

void Tracker::Register(WorkerInfo info, std::optional<Duration> trying_for,
                       Reply<v1::RegisterResponse> reply) {
  const absl::Status is_alone =
      trying_for ? scheduler_.CheckIsNoTwin(info, *trying_for)
                 : absl::OkStatus();
  if (!is_alone.ok()) {
    reply.Send(is_alone);
    return;
  }
  v1::RegisterResponse response;
  response.set_session(info.session);
  response.set_max_wait_ms(kLongestParking.count());
  Change(
      [&] {
        if (cluster().workers.all().size() >= kMaxWorkers) {
          return absl::ResourceExhaustedError(
              absl::StrCat("over the limit of ", kMaxWorkers, " workers"));
        }
        if (const Worker* old = cluster().workers.FindById(info.worker_id);
            old != nullptr && old->info->credential != info.credential) {
          return absl::UnavailableError(
              "this worker ID is registered with other credentials, until that "
              "worker expires");
        }
        LogInfo("worker ", info.worker_id, " registers on ", info.host);
        scheduler_.AddWorker(std::move(info));
        return absl::OkStatus();
      },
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
  if (call.epoch > cluster().epoch) {
    reply.Send(absl::UnavailableError("a later tracker has taken over"));
    return;
  }
  if (!scheduler_.OnHeartbeat(std::move(call.heartbeat))) {
    reply.Send(v1::HeartbeatResponse());
    return;
  }
  if (std::optional<ParkedHeartbeat> overtaken = heartbeats_.Take(session)) {
    overtaken->reply.Send(v1::HeartbeatResponse());
  }
  KeepLogTails(session, call);
  TakeLogAnswers(session, call);

  if (!call.leaving) {
    heartbeats_.Add(session, cluster().now + ParkingTime(*worker),
                    {sequence, std::move(reply), std::move(call.held_jobs)});
    return;
  }
  LogInfo("worker ", worker->info->worker_id, " leaves");
  scheduler_.RemoveWorker(session, "its worker was stopped");
  Change([] { return absl::OkStatus(); },
         SendWhenDone(std::move(reply), v1::HeartbeatResponse()));
}

void Tracker::ListMapOutputs(ReduceCall call,
                             Reply<v1::ListMapOutputsResponse> reply) {
  if (const Worker* worker = FindWorker(call.session, call.credential)) {
    reduce_calls_.Take(*worker, std::move(call), std::move(reply));
  } else {
    reply.Send(SessionIsOver());
  }
}

absl::Status Tracker::CheckRuns(SessionId session,
                                const std::string& credential,
                                const JobId& job) const {
  const Worker* worker = FindWorker(session, credential);
  if (worker == nullptr) return SessionIsOver();
  if (std::ranges::any_of(worker->attempts, [&job](const HeldAttempt& held) {
        return held.id.task.job == job;
      })) {
    return absl::OkStatus();
  }
  if (worker->sequence == 0) {
    return absl::UnavailableError(
        "this tracker has not yet heard what the worker runs");
  }
  return absl::PermissionDeniedError(
      absl::StrCat("this worker runs nothing of ", ToString(job)));
}

void Tracker::DismissWorkersOf(const std::string& credential) {
  std::vector<SessionId> sessions;
  for (const Worker& worker : cluster().workers.all()) {
    if (worker.info->credential == credential)
      sessions.push_back(worker.info->session);
  }
  for (const SessionId session : sessions) {
    scheduler_.RemoveWorker(session, "its worker's credentials were revoked");
    if (auto parked = heartbeats_.Take(session))
      parked->reply.Send(SessionIsOver());
  }
}

void Tracker::HangUp(SessionId session, int64_t sequence) {
  const ParkedHeartbeat* parked = heartbeats_.Find(session);
  if (parked == nullptr || parked->sequence != sequence) return;
  heartbeats_.Take(session);
  scheduler_.OnHangUp(session);
}

void Tracker::ReleaseHeartbeats(Time due) {
  heartbeats_.Expire(due, [this](SessionId session, ParkedHeartbeat parked) {
    Answer(session, scheduler_.OrdersFor(session), std::move(parked));
  });
}

void Tracker::DropCalls() {
  heartbeats_ = {};
  job_waiters_ = {};
  log_fetches_ = {};
  reduce_calls_.Drop();
  awaiting_store_.clear();
}

void Tracker::FetchLog(const WorkerInfo& writer, v1::LogRequest request,
                       Reply<std::optional<v1::LogChunk>> reply) {
  const Worker* worker = cluster().workers.FindById(writer.worker_id);
  if (worker == nullptr || !worker->reachable ||
      worker->info->credential != writer.credential) {
    reply.Send(std::nullopt);
    return;
  }
  const SessionId session = worker->info->session;
  request.set_request_id(++last_call_number_);
  log_fetches_.Add(last_call_number_, cluster().now + kLogFetchTimeout,
                   {session, std::move(request), std::move(reply)});
  AnswerIfUrgent(session);
}

const Worker* Tracker::FindWorker(SessionId session,
                                  const std::string& credential) const {
  const Worker* worker = cluster().workers.Find(session);
  return worker != nullptr && worker->info->credential == credential ? worker
                                                                     : nullptr;
}

void Tracker::CountLoad(const JobInProgress& job, int sign) {
  Load& load = load_of_user_[job.settings().user];
  load.jobs += sign;
  load.tasks += sign * job.size();
}

void Tracker::CountEnds(const Changes& changes) {
  for (const Changes::Job& job : changes.jobs) {
    for (const Attempt* attempt : job.attempts) {
      // One whose output is lost is stored a second time.
      if (!IsFinal(attempt->state) || attempt->output_lost) continue;
      ++totals_.attempts[{attempt->id.task.type, attempt->state}];
      if (attempt->id.task.type == TaskType::kMap && attempt->has_output())
        ++totals_.succeeded_maps[attempt->locality];
    }
  }
}

// A busy worker reports its progress when its call comes back. The larger the
// cluster, the more rarely it is asked to.
Duration Tracker::ParkingTime(const Worker& worker) const {
  const Duration longest =
      std::min(kLongestParking, cluster().config.worker_expiry / 3);
  if (worker.attempts.empty() && worker.receipts.empty()) return longest;
  const Duration millisecond_per_worker(cluster().workers.all().size());
  return std::min(longest,
                  std::max<Duration>(seconds(1), millisecond_per_worker));
}

void Tracker::KeepLogTails(SessionId session, WorkerCall& call) {
  const Worker& worker = *cluster().workers.Find(session);
  for (auto& [id, tails] : call.log_tails) {
    const JobInProgress* job = cluster().FindJob(id.task.job);
    const Attempt* attempt = job == nullptr ? nullptr : job->FindAttempt(id);
    // A result comes again until it is acknowledged, and is written only once.
    const auto receipt = std::ranges::find(worker.receipts, id, &Receipt::id);
    if (attempt != nullptr && attempt->worker->session == session &&
        receipt != worker.receipts.end() &&
        receipt->batch == cluster().open_batch) {
      log_tails_[id] = std::move(tails);
    }
  }
}

void Tracker::TakeLogAnswers(SessionId session, WorkerCall& call) {
  for (v1::LogAnswer& answer : call.log_answers) {
    const LogFetch* fetch = log_fetches_.Find(answer.request_id());
    if (fetch == nullptr || fetch->session != session) continue;
    std::optional<v1::LogChunk> chunk;
    if (answer.has_chunk()) chunk = std::move(*answer.mutable_chunk());
    log_fetches_.Take(answer.request_id())->reply.Send(std::move(chunk));
  }
}

void Tracker::AnswerIfUrgent(SessionId session) {
  if (heartbeats_.Find(session) == nullptr) return;
  const Orders orders = scheduler_.OrdersFor(session);
  const bool has_log_request =
      std::ranges::any_of(log_fetches_.entries(), [session](const auto& entry) {
        return entry.second.call.session == session && !entry.second.call.asked;
      });
  if (orders.urgent || has_log_request) {
    Answer(session, orders, *heartbeats_.Take(session));
  }
}

void Tracker::Answer(SessionId session, const Orders& orders,
                     ParkedHeartbeat call) {
  if (cluster().workers.Find(session) == nullptr) {
    call.reply.Send(SessionIsOver());
    return;
  }
  v1::HeartbeatResponse response = ToProto(orders);
  response.set_epoch(cluster().epoch);
  for (auto& [number, entry] : log_fetches_.entries()) {
    if (entry.call.session != session) continue;
    *response.add_log_requests() = entry.call.request;
    entry.call.asked = true;
  }
  for (const JobId& job : call.held_jobs) {
    if (cluster().FindJob(job) == nullptr)
      response.add_ended_jobs(ToString(job));
  }
  call.reply.Send(std::move(response));
}

}  // namespace jobtracker
