#include "scheduler/scheduler.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "base/text.h"
#include "scheduler/events/duplicate_workers.h"
#include "scheduler/events/missing_hosts.h"
#include "scheduler/events/out_of_memory.h"

namespace jobtracker {
namespace {

absl::Status NoSuchJob(const JobId& id) {
  return absl::NotFoundError(absl::StrCat("there is no job ", ToString(id)));
}

}  // namespace

Scheduler::Scheduler(SchedulerConfig config, int epoch, Time now)
    : cluster_(epoch, now) {
  Reconfigure(std::move(config));
}

void Scheduler::RestoreWorker(WorkerInfo info) {
  cluster_.AddWorker(std::move(info), /*is_restored=*/true);
  ++awaited_workers_;
  recovery_deadline_ = cluster_.now() + cluster_.config().recovery_grace;
}

void Scheduler::RestoreDrainedHost(absl::string_view host) {
  WorkerRegistry& workers = cluster_.workers();
  workers.SetDrained(workers.ResolveHost(host), std::string(host));
}

void Scheduler::RestoreDataHost(DataHost stored) {
  WorkerRegistry& workers = cluster_.workers();
  const std::string name = stored.name;
  const HostId host = workers.ResolveHost(name);
  const DataHost merged =
      workers.EditDataHost(host).Restore(host, std::move(stored));
  // A new alias may have made one host of two.
  if (merged.name == name) return;
  cluster_.changes().SaveDataHost({name});
  cluster_.changes().SaveDataHost(merged);
}

void Scheduler::RestoreJob(std::unique_ptr<JobInProgress> job) {
  cluster_.RestoreJob(std::move(job), /*is_recovering=*/awaited_workers_ > 0);
}

void Scheduler::Reconfigure(SchedulerConfig config) {
  dispatcher_.SetPolicy(config.policy);
  cluster_.Configure(std::move(config));
}

absl::Status Scheduler::AddJob(std::unique_ptr<JobInProgress> job) {
  if (cluster_.FindJob(job->id()) != nullptr) {
    return absl::AlreadyExistsError(
        absl::StrCat(ToString(job->id()), " has not ended"));
  }
  RETURN_IF_ERROR(cluster_.queues().CheckOpen(job->settings().queue));
  for (const JobId& predecessor : job->lifecycle().waits_for) {
    if (job->lifecycle().outcome || cluster_.FindJob(predecessor) != nullptr) {
      continue;
    }
    return absl::UnavailableError(ToString(predecessor) + " has just ended");
  }
  suspects_.Warn(cluster_.AddJob(std::move(job)).health(), cluster_.now());
  return absl::OkStatus();
}

absl::Status Scheduler::KillJob(const JobId& id, std::string why) {
  ScheduledJob* job = cluster_.FindScheduledJob(id);
  if (job == nullptr) return NoSuchJob(id);
  cluster_.Change(*job, [&why](JobInProgress& killed) {
    killed.Decide(JobState::kKilled, std::move(why));
  });
  const JobState outcome = *job->job().lifecycle().outcome;
  if (outcome == JobState::kKilled) return absl::OkStatus();
  return absl::FailedPreconditionError(
      absl::StrCat("too late: ", ToString(id), " is about to ",
                   outcome == JobState::kFailed ? "fail" : "succeed"));
}

absl::Status Scheduler::SetPriority(const JobId& id, Priority priority) {
  ScheduledJob* job = cluster_.FindScheduledJob(id);
  if (job == nullptr || job->job().ended()) return NoSuchJob(id);
  cluster_.Change(
      *job, [=](JobInProgress& changed) { changed.SetPriority(priority); });
  return absl::OkStatus();
}

absl::StatusOr<HostId> Scheduler::SetDrained(absl::string_view name,
                                             bool drained) {
  const HostId host = cluster_.topology().Find(name).value_or(kNoHost);
  if (host == kNoHost) {
    return absl::NotFoundError(
        absl::StrCat("no worker or split has named the host '", name, "'"));
  }
  // The host may have got a longer name since it was drained.
  const std::string& old_name = cluster_.workers().host(host).drained_as;
  if (!old_name.empty()) cluster_.changes().SaveDrained(old_name, false);
  const std::string& new_name = cluster_.topology().name(host);
  if (drained) cluster_.changes().SaveDrained(new_name, true);
  cluster_.workers().SetDrained(host, drained ? new_name : "");
  return host;
}

absl::StatusOr<std::vector<std::string>> Scheduler::RetireHost(
    absl::string_view name) {
  WorkerRegistry& workers = cluster_.workers();
  const HostId host = cluster_.topology().Find(name).value_or(kNoHost);
  if (workers.data_hosts().Find(host) == nullptr) {
    return absl::NotFoundError(absl::StrCat(
        "'", name, "' has served no data directory, or is retired already"));
  }
  // One that is alive after all registers again, and is then known anew.
  for (const Worker* worker : std::vector(workers.host(host).workers)) {
    if (!worker->reachable()) {
      RemoveWorker(worker->session(), "its host was retired");
    }
  }
  std::vector<std::string> missing = workers.MissingDirectories(host);
  if (missing.empty()) {
    return absl::FailedPreconditionError(absl::StrCat(
        name, " still serves its data directories; stop its worker first"));
  }
  cluster_.changes().SaveDataHost(
      workers.EditDataHost(host).Forget(host, missing));
  return missing;
}

absl::Status Scheduler::CheckIsNoDuplicate(const WorkerInfo& newcomer,
                                           Duration trying_for) {
  return jobtracker::CheckIsNoDuplicate(cluster_, newcomer, trying_for);
}

void Scheduler::AddWorker(WorkerInfo info) {
  if (const Worker* old = cluster_.workers().FindById(info.worker_id)) {
    RemoveWorker(old->session(),
                 "its worker was restarted, or lost its work directory");
  }
  const Worker& worker = cluster_.AddWorker(std::move(info),
                                            /*is_restored=*/false);
  cluster_.changes().SaveWorker(worker.session(), worker.shared_info());
  WorkerRegistry& workers = cluster_.workers();
  const HostId host = worker.host();
  if (const DataHost* known = workers.data_hosts().Find(host)) {
    // Its name, which is its key in the store, may change.
    cluster_.changes().SaveDataHost({known->name});
  } else if (worker.info().data_directories.empty()) {
    return;
  }
  cluster_.changes().SaveDataHost(
      workers.EditDataHost(host).NoteWorkers(host, workers.host(host).workers));
}

void Scheduler::RemoveWorker(SessionId session, absl::string_view why) {
  const Worker* worker = cluster_.workers().Find(session);
  if (worker == nullptr) return;
  for (const HeldAttempt& held : worker->attempts()) {
    if (held.is_orphan()) continue;
    cluster_.End(*worker, held, {AttemptState::kKilled, std::string(why)});
  }
  OnOutputsGone(cluster_, session, std::string(why));
  if (worker->is_awaited()) StopAwaitingWorker();
  cluster_.Reserve(*worker, nullptr);
  cluster_.workers().Remove(*worker);
  cluster_.changes().SaveWorker(session, nullptr);
}

bool Scheduler::OnHeartbeat(Heartbeat heartbeat) {
  const Worker* worker = cluster_.workers().Find(heartbeat.session);
  if (worker == nullptr || heartbeat.sequence <= worker->sequence()) {
    return false;
  }
  const bool was_awaited = worker->is_awaited();
  Reconcile(cluster_, *worker, std::move(heartbeat));
  if (was_awaited) StopAwaitingWorker();
  return true;
}

absl::Status Scheduler::OnPlanned(SessionId session, const AttemptId& attempt,
                                  std::unique_ptr<JobInProgress> planned) {
  RETURN_IF_ERROR(FindPlanningJob(session, attempt).status());
  const Worker& worker = *cluster_.workers().Find(session);
  cluster_.TakePlan(worker, *worker.FindAttempt(attempt), std::move(planned));
  suspects_.Warn(cluster_.FindScheduledJob(attempt.task.job)->health(),
                 cluster_.now());
  return absl::OkStatus();
}

absl::StatusOr<const JobInProgress*> Scheduler::FindPlanningJob(
    SessionId session, const AttemptId& attempt) const {
  const Worker* worker = cluster_.workers().Find(session);
  const HeldAttempt* held =
      worker == nullptr ? nullptr : worker->FindAttempt(attempt);
  if (held == nullptr || held->is_orphan() ||
      held->stage->kind() != StageKind::kPlan) {
    return absl::FailedPreconditionError(absl::StrCat(
        "this worker is not planning a job's input as ", ToString(attempt)));
  }
  return &held->stage->job();
}

void Scheduler::OnHangUp(SessionId session) {
  if (const Worker* worker = cluster_.workers().Find(session)) {
    cluster_.workers().Change(*worker, [](Worker& gone) { gone.OnHangUp(); });
  }
}

void Scheduler::OnFetchFailure(const JobId& job, const FetchFailure& failure) {
  if (ScheduledJob* found = cluster_.FindScheduledJob(job)) {
    jobtracker::OnFetchFailure(cluster_, *found, failure);
  }
}

std::optional<MapOutputPage> Scheduler::ListMapOutputs(const JobId& job,
                                                       size_t cursor) {
  ScheduledJob* found = cluster_.FindScheduledJob(job);
  if (found == nullptr) return std::nullopt;
  return jobtracker::ListMapOutputs(cluster_, *found, cursor);
}

void Scheduler::ExcuseSilence() {
  cluster_.workers().NoteAllHeard(cluster_.now());
  if (recovery_deadline_ != kNever) {
    recovery_deadline_ = cluster_.now() + cluster_.config().recovery_grace;
  }
}

Time Scheduler::Schedule() {
  const std::list<Worker>& workers = cluster_.workers().all();
  const Duration expiry = cluster_.config().worker_expiry;
  const auto next_expiry = [&] {
    return workers.empty() ? kNever : workers.front().last_heard() + expiry;
  };
  while (next_expiry() <= cluster_.now()) {
    RemoveWorker(
        workers.front().session(),
        absl::StrCat("its worker was silent for ", FormatDuration(expiry)));
  }
  if (recovery_deadline_ <= cluster_.now()) EndRecovery();
  cluster_.NoteChangedHosts();
  LowerMemoryThatFitsNowhere(cluster_);
  const Time next_failure = FailJobsMissingHosts(cluster_);
  cluster_.NoteEndedPredecessors();
  return std::min({dispatcher_.RunRound(), next_expiry(), recovery_deadline_,
                   next_failure});
}

Changes Scheduler::TakeChanges() {
  cluster_.NoteEndedPredecessors();
  return cluster_.changes().TakeChanges();
}

std::vector<std::unique_ptr<JobInProgress>> Scheduler::OnStored(Batch batch) {
  // A job that is retired can no longer tell those that wait for it.
  cluster_.NoteEndedPredecessors();
  std::vector<std::unique_ptr<JobInProgress>> retired;
  for (const JobId& id : cluster_.OnStored(batch)) {
    ScheduledJob& job = *cluster_.FindScheduledJob(id);
    if (job.job().lifecycle().state == JobState::kSucceeded) {
      suspects_.LearnFrom(job.health(), cluster_.now());
    }
    retired.push_back(cluster_.Retire(job));
  }
  return retired;
}

void Scheduler::StopAwaitingWorker() {
  if (--awaited_workers_ == 0) EndRecovery();
}

void Scheduler::EndRecovery() {
  if (std::exchange(recovery_deadline_, kNever) != kNever) {
    cluster_.EndRecovery();
  }
}

}  // namespace jobtracker
