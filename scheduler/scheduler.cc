#include "scheduler/scheduler.h"

#include <algorithm>
#include <utility>

#include "base/status.h"
#include "base/text.h"
#include "scheduler/cluster/twins.h"

namespace jobtracker {
namespace {

// New jobs avoid a host from the start once this many jobs have failed there
// and succeeded elsewhere, each within the given time of the one before.
constexpr int kJobsToSuspectHost = 3;
constexpr Duration kSuspicionLasts = std::chrono::minutes(30);

absl::Status NoSuchJob(const JobId& id) {
  return absl::NotFoundError(absl::StrCat("there is no job ", ToString(id)));
}

}  // namespace

Scheduler::Scheduler(SchedulerConfig config, int epoch, Time now)
    : cluster_(config, epoch) {
  cluster_.now = now;
  Reconfigure(std::move(config));
}

void Scheduler::SetTime(Time now) {
  if (now <= cluster_.now) return;
  cluster_.queues.AccountFor(now - cluster_.now,
                             cluster_.durations.ExpectedAfter({}));
  cluster_.now = now;
}

void Scheduler::RestoreWorker(WorkerInfo info) {
  Register(std::move(info)).awaited = true;
  ++awaited_workers_;
  recovery_deadline_ = cluster_.now + cluster_.config.recovery_grace;
}

void Scheduler::RestoreDrainedHost(absl::string_view host) {
  cluster_.workers.host(cluster_.topology.Resolve(host)).drained_as =
      std::string(host);
}

void Scheduler::RestoreJob(std::unique_ptr<JobInProgress> restored) {
  JobInProgress& job = Admit(std::move(restored));
  job.scheduling().recovering = awaited_workers_ > 0;
  // The only live attempts that are stored are those with a commit grant.
  const std::vector<Attempt*> live(job.live_attempts().begin(),
                                   job.live_attempts().end());
  for (Attempt* attempt : live) {
    if (Worker* worker = cluster_.workers.Find(attempt->worker->session)) {
      cluster_.Hold(job, *attempt, *worker).reported = attempt->state;
    } else {
      attempt->message = "its worker is gone";
      job.EndAttempt(*attempt, AttemptState::kKilled, cluster_.now);
    }
  }
  cluster_.Settle(job);
}

std::vector<HostId> Scheduler::ResolveHosts(
    std::span<const std::string> names) {
  std::vector<HostId> hosts;
  hosts.reserve(names.size());
  for (const std::string& name : names) {
    hosts.push_back(cluster_.topology.ResolveLocation(name));
  }
  return hosts;
}

void Scheduler::Reconfigure(SchedulerConfig config) {
  cluster_.config = std::move(config);
  dispatcher_.SetPolicy(cluster_.config.policy);
  cluster_.topology.Configure(cluster_.config.rack_of_host,
                              cluster_.config.host_of_alias);
  cluster_.queues.Configure(cluster_.config.queues);
  for (Worker& worker : cluster_.workers.all()) {
    cluster_.workers.Refresh(worker);
  }
  cluster_.WakeAll();
  for (const auto& [id, job] : cluster_.jobs) cluster_.Settle(*job);
}

absl::Status Scheduler::AddJob(std::unique_ptr<JobInProgress> added) {
  if (cluster_.FindJob(added->id()) != nullptr) {
    return absl::AlreadyExistsError(
        absl::StrCat(ToString(added->id()), " has not ended"));
  }
  RETURN_IF_ERROR(cluster_.queues.CheckOpen(added->settings().queue));
  JobInProgress& job = Admit(std::move(added));
  absl::erase_if(suspects_, [this](const auto& suspect) {
    return suspect.second.until < cluster_.now;
  });
  for (const auto& [host, suspicion] : suspects_) {
    if (suspicion.jobs >= kJobsToSuspectHost) {
      job.scheduling().bad_hosts.insert(host);
    }
  }
  cluster_.Gate(job);
  cluster_.Settle(job);
  return absl::OkStatus();
}

absl::Status Scheduler::KillJob(const JobId& id, std::string why) {
  JobInProgress* job = cluster_.FindJob(id);
  if (job == nullptr) return NoSuchJob(id);
  job->Decide(JobState::kKilled, std::move(why));
  cluster_.Settle(*job);
  if (job->progress().outcome == JobState::kKilled) return absl::OkStatus();
  return absl::FailedPreconditionError(absl::StrCat(
      "too late: ", ToString(id), " is about to ",
      job->progress().outcome == JobState::kFailed ? "fail" : "succeed"));
}

absl::Status Scheduler::SetPriority(const JobId& id, Priority priority) {
  JobInProgress* job = cluster_.FindJob(id);
  if (job == nullptr || job->ended()) return NoSuchJob(id);
  job->SetPriority(priority);
  cluster_.Settle(*job);
  return absl::OkStatus();
}

absl::Status Scheduler::CheckIsNoTwin(const WorkerInfo& newcomer,
                                      Duration trying_for) {
  return jobtracker::CheckIsNoTwin(cluster_, newcomer, trying_for);
}

void Scheduler::AddWorker(WorkerInfo info) {
  if (const Worker* old = cluster_.workers.FindById(info.worker_id)) {
    RemoveWorker(old->info->session,
                 "its worker was restarted, or lost its work directory");
  }
  const Worker& worker = Register(std::move(info));
  unsaved_.workers[worker.info->session] = worker.info;
}

void Scheduler::RemoveWorker(SessionId session, absl::string_view why) {
  Worker* worker = cluster_.workers.Find(session);
  if (worker == nullptr) return;
  for (HeldAttempt& held : worker->attempts) {
    if (held.attempt == nullptr) continue;
    cluster_.End(*worker, held, AttemptState::kKilled, std::string(why));
  }
  OnOutputsGone(cluster_, session, std::string(why));
  StopAwaiting(*worker);
  cluster_.Reserve(*worker, nullptr);
  cluster_.workers_with_news.Erase(*worker);
  cluster_.workers.Remove(*worker);
  unsaved_.workers[session] = nullptr;
}

bool Scheduler::OnHeartbeat(Heartbeat heartbeat) {
  Worker* worker = cluster_.workers.Find(heartbeat.session);
  if (worker == nullptr || heartbeat.sequence <= worker->sequence) return false;
  worker->sequence = heartbeat.sequence;
  worker->reachable = true;
  worker->draining = heartbeat.draining;
  worker->problem = std::move(heartbeat.problem);
  worker->can_end_jobs = heartbeat.can_end_jobs;
  worker->owes_sign_of_life = false;
  cluster_.workers.NoteHeard(*worker, cluster_.now);
  ApplyReports(cluster_, *worker, std::move(heartbeat.reports));
  cluster_.workers.Refresh(*worker);
  cluster_.workers_with_news.Insert(*worker);
  StopAwaiting(*worker);
  return true;
}

MapOutputPage Scheduler::ListMapOutputs(const JobId& job, size_t cursor) {
  return jobtracker::ListMapOutputs(cluster_, *cluster_.FindJob(job), cursor);
}

void Scheduler::OnFetchFailure(const JobId& job, const AttemptId& map,
                               std::string why) {
  jobtracker::OnFetchFailure(cluster_, *cluster_.FindJob(job), map,
                             std::move(why));
}

void Scheduler::OnOutOfReach(const AttemptId& reduce, const AttemptId& map,
                             std::string why) {
  jobtracker::OnOutOfReach(cluster_, *cluster_.FindJob(reduce.task.job), reduce,
                           map, std::move(why));
}

void Scheduler::OnHangUp(SessionId session) {
  if (Worker* worker = cluster_.workers.Find(session)) {
    worker->reachable = false;
    cluster_.workers.Refresh(*worker);
  }
}

absl::StatusOr<HostId> Scheduler::SetDrained(absl::string_view name,
                                             bool drained) {
  const HostId id = cluster_.topology.Find(name).value_or(kNoHost);
  if (id == kNoHost) {
    return absl::NotFoundError(
        absl::StrCat("no worker or split has named the host '", name, "'"));
  }
  std::string& drained_as = cluster_.workers.host(id).drained_as;
  if (!drained_as.empty()) unsaved_.drained_hosts[drained_as] = false;
  drained_as = drained ? cluster_.topology.name(id) : "";
  if (drained) unsaved_.drained_hosts[drained_as] = true;
  RefreshHost(id);
  return id;
}

void Scheduler::ExcuseSilence() {
  for (Worker& worker : cluster_.workers.all()) {
    worker.last_heard = cluster_.now;
  }
  if (recovery_deadline_ != kNever) {
    recovery_deadline_ = cluster_.now + cluster_.config.recovery_grace;
  }
}

std::vector<std::unique_ptr<JobInProgress>> Scheduler::OnStored(Batch batch) {
  cluster_.stored_batch = batch;
  for (auto& gated = cluster_.gated_workers;
       !gated.empty() && gated.front().first <= batch; gated.pop_front()) {
    if (Worker* worker = cluster_.workers.Find(gated.front().second)) {
      cluster_.workers_with_news.Insert(*worker);
    }
  }
  std::vector<std::unique_ptr<JobInProgress>> retired;
  for (auto& gated = cluster_.gated_jobs;
       !gated.empty() && gated.front().first <= batch; gated.pop_front()) {
    JobInProgress* job = cluster_.FindJob(gated.front().second);
    if (job == nullptr || !cluster_.IsStored(job->scheduling().gate)) continue;
    if (!job->ended()) {
      cluster_.Settle(*job);
      continue;
    }
    BlameBadHosts(*job);
    cluster_.queues.Remove(*job);
    cluster_.jobs_with_news.erase(job->id());
    retired.push_back(std::move(cluster_.jobs.extract(job->id()).mapped()));
  }
  return retired;
}

Time Scheduler::Schedule() {
  const std::list<Worker>& workers = cluster_.workers.all();
  const auto next_expiry = [&] {
    return workers.empty()
               ? kNever
               : workers.front().last_heard + cluster_.config.worker_expiry;
  };
  while (next_expiry() <= cluster_.now) {
    RemoveWorker(workers.front().info->session,
                 absl::StrCat("its worker was silent for ",
                              FormatDuration(cluster_.config.worker_expiry)));
  }
  if (recovery_deadline_ <= cluster_.now) EndRecovery();
  return std::min({dispatcher_.RunRound(), next_expiry(), recovery_deadline_});
}

std::vector<SessionId> Scheduler::TakeWorkersWithNews() {
  std::vector<SessionId> sessions;
  sessions.reserve(cluster_.workers_with_news.size());
  for (const Worker* worker : cluster_.workers_with_news) {
    sessions.push_back(worker->info->session);
  }
  cluster_.workers_with_news.Clear();
  return sessions;
}

Orders Scheduler::OrdersFor(SessionId session) const {
  const Worker* worker = cluster_.workers.Find(session);
  return worker == nullptr ? Orders()
                           : jobtracker::OrdersFor(cluster_, *worker);
}

bool Scheduler::HasChanges() const {
  return cluster_.open_batch_is_awaited || !cluster_.unsaved_jobs.empty() ||
         !unsaved_.workers.empty() || !unsaved_.drained_hosts.empty();
}

Changes Scheduler::TakeChanges() {
  Changes changes = std::exchange(unsaved_, {});
  changes.batch = cluster_.open_batch++;
  cluster_.open_batch_is_awaited = false;
  for (JobInProgress* job : std::exchange(cluster_.unsaved_jobs, {})) {
    changes.jobs.push_back({job, job->TakeUnsavedAttempts()});
  }
  return changes;
}

Worker& Scheduler::Register(WorkerInfo info) {
  const HostId host = cluster_.topology.Resolve(info.host);
  if (!info.rack.empty()) cluster_.topology.SetWorkerRack(host, info.rack);
  Worker& worker = cluster_.workers.Add(
      std::make_shared<const WorkerInfo>(std::move(info)), host, cluster_.now);
  RefreshHost(host);
  return worker;
}

JobInProgress& Scheduler::Admit(std::unique_ptr<JobInProgress> job) {
  JobInProgress& admitted = *job;
  cluster_.queues.Add(admitted);
  cluster_.jobs[admitted.id()] = std::move(job);
  return admitted;
}

void Scheduler::RefreshHost(HostId host) {
  for (Worker* worker : cluster_.workers.host(host).workers) {
    cluster_.workers.Refresh(*worker);
  }
}

void Scheduler::StopAwaiting(Worker& worker) {
  if (std::exchange(worker.awaited, false) && --awaited_workers_ == 0) {
    EndRecovery();
  }
}

void Scheduler::EndRecovery() {
  if (std::exchange(recovery_deadline_, kNever) == kNever) return;
  for (const auto& [id, job] : cluster_.jobs) {
    job->scheduling().recovering = false;
    cluster_.Settle(*job);
  }
}

void Scheduler::BlameBadHosts(const JobInProgress& job) {
  if (job.progress().state != JobState::kSucceeded) return;
  for (const auto& [host, failures] : job.scheduling().failures_on_host) {
    if (failures < job.settings().max_failures_per_host) continue;
    Suspicion& suspicion = suspects_[host];
    ++suspicion.jobs;
    suspicion.until = cluster_.now + kSuspicionLasts;
  }
}

}  // namespace jobtracker
