// The part of Cluster that is about jobs. cluster_attempts.cc,
// cluster_chains.cc, cluster_costs.cc and cluster_hosts.cc have the rest.

#include "scheduler/cluster/cluster.h"

#include <algorithm>
#include <utility>

namespace jobtracker {
namespace {

// A copy, since ending an attempt changes the set.
std::vector<const Attempt*> LiveAttemptsOf(const JobInProgress& job) {
  return {job.attempts().live().begin(), job.attempts().live().end()};
}

}  // namespace

void Cluster::Configure(SchedulerConfig config) {
  config_ = std::move(config);
  workers_.Configure(config_.rack_of_host, config_.host_of_alias);
  queues_.Configure(config_.queues);
  costs_.SetFirstBelief(config_.slowdown);
  sleepers_.WakeAll();
  for (const auto& [id, job] : jobs_) Update(*job);
}

void Cluster::SetTime(Time now) {
  if (now <= now_) return;
  queues_.AccountFor(now - now_, costs_.TypicalTime());
  now_ = now;
}

ScheduledJob* Cluster::FindScheduledJob(const JobId& id) {
  const auto found = jobs_.find(id);
  return found == jobs_.end() ? nullptr : found->second.get();
}

const JobInProgress* Cluster::FindJob(const JobId& id) const {
  const auto found = jobs_.find(id);
  return found == jobs_.end() ? nullptr : &found->second->job();
}

ScheduledJob& Cluster::AddJob(std::unique_ptr<JobInProgress> job) {
  ScheduledJob& added = Admit(std::move(job));
  HoldUntilStored(added);
  Update(added);
  return added;
}

void Cluster::RestoreJob(std::unique_ptr<JobInProgress> restored,
                         bool is_recovering) {
  ScheduledJob& job = Admit(std::move(restored));
  job.is_recovering_ = is_recovering;
  // The only live attempts that are stored are those with a commit grant.
  for (const Attempt* attempt : LiveAttemptsOf(job.job())) {
    if (const Worker* worker = workers_.Find(attempt->worker->session)) {
      Hold(*worker, {.stage = &job.stage(*StageKindOf(attempt->id.task)),
                     .attempt = attempt,
                     .reported = attempt->state});
    } else {
      job.job_->EndAttempt(*attempt,
                           {AttemptState::kKilled, "its worker is gone"}, now_);
    }
  }
  Update(job);
}

void Cluster::EndRecovery() {
  for (const auto& [id, job] : jobs_) {
    job->is_recovering_ = false;
    Update(*job);
  }
}

void Cluster::LoseOutput(ScheduledJob& job, const Attempt& map,
                         const std::string& why) {
  job.job_->LoseOutput(map, why);
  sleepers_.Wake(job);
  Update(job);
}

void Cluster::LoseOutputsOn(ScheduledJob& job, SessionId worker,
                            const std::string& why) {
  if (job.job().lifecycle().outcome || !job.job_->LoseOutputsOn(worker, why))
    return;
  sleepers_.Wake(job);
  Update(job);
}

std::vector<JobId> Cluster::OnStored(Batch batch) {
  const ChangeLog::Waiters waiters = changes_.OnStored(batch);
  for (const auto& [awaited, session] : waiters.workers) {
    if (const Worker* worker = workers_.Find(session)) workers_.Notify(*worker);
  }
  std::vector<JobId> ended;
  for (const auto& [awaited, id] : waiters.jobs) {
    ScheduledJob* job = FindScheduledJob(id);
    // It may have waited for several batches. The last one counts.
    if (job == nullptr || awaited != job->awaited_batch()) continue;
    if (job->job().ended()) {
      ended.push_back(id);
    } else {
      Update(*job);
    }
  }
  return ended;
}

std::unique_ptr<JobInProgress> Cluster::Retire(ScheduledJob& job) {
  for (const ScheduledStage& stage : job.stages()) {
    workers_.UnwatchRoom(stage.free_workers());
    grown_stages_.erase(stage.id());
  }
  std::unique_ptr<JobInProgress> retired = std::move(job.job_);
  jobs_with_maps_finished_.erase(retired->id());
  jobs_needing_hosts_.erase(retired->id());
  UnwatchPredecessors(*retired);
  kept_map_outputs_.NoteEnded(*retired, now_ + config_.keep_map_output);
  jobs_.erase(retired->id());
  queues_.Leave(retired->settings().queue);
  return retired;
}

void Cluster::PostponeSpeculation(ScheduledStage& stage) {
  speculation_timers_.Set(stage.speculation_timer_,
                          now_ + SpeculationInterval(stage));
}

absl::btree_set<JobId> Cluster::TakeJobsWithMapsFinished() {
  return std::exchange(jobs_with_maps_finished_, {});
}

ScheduledJob& Cluster::Admit(std::unique_ptr<JobInProgress> job) {
  job->BindHosts(workers_.ResolveLocations(job->location_names()));
  Queue& queue = queues_.Join(job->settings().queue);
  std::unique_ptr<ScheduledJob>& admitted = jobs_[job->id()];
  admitted = std::make_unique<ScheduledJob>(std::move(job), queue);
  for (ScheduledStage& stage : admitted->stages()) WatchDemand(stage);
  OpenCosts(*admitted);
  WatchPredecessors(admitted->job());
  kept_map_outputs_.Forget(admitted->job().id());
  if (admitted->job().settings().needs_hosts()) FindMissingHosts(*admitted);
  return *admitted;
}

void Cluster::Update(ScheduledJob& job) {
  JobInProgress& state = *job.job_;
  state.Advance(now_);
  if (const std::optional<JobState> outcome = state.lifecycle().outcome;
      outcome && job.wound_down_as_ != std::pair(state.ended(), *outcome)) {
    job.wound_down_as_ = {state.ended(), *outcome};
    WindDown(job);
  }
  if (state.has_unsaved_changes() &&
      job.last_saved_in_ != changes_.open_batch()) {
    job.last_saved_in_ = changes_.open_batch();
    changes_.SaveJob(state);
  }
  for (ScheduledStage& stage : job.stages()) UpdateIndexes(stage);
  if (state.settings().needs_hosts()) UpdateWaitForHosts(job);
}

void Cluster::UpdateIndexes(ScheduledStage& stage) {
  const JobInProgress& job = stage.job();
  const Stage& tasks = stage.stage();
  const bool is_early = job.AwaitsInput(tasks);
  const bool may_launch =
      IsStored(stage.owner()) && !stage.owner().is_recovering() &&
      job.IsRunnable(tasks) && !(is_early && stage.has_yielded_) &&
      !(stage.owner().is_output_host_missing() && job.WritesOutput(tasks));
  const int32_t pending =
      may_launch ? tasks.Count(TaskState::kPending) - tasks.pending().blocked()
                 : 0;
  // Tasks beyond the job's running limit are no demand: they get no offers or
  // reservations, and their queue does not starve for them.
  stage.share_.SetPendingTasks(std::clamp(tasks.headroom(), 0, pending));

  const Resources& first_need = tasks.definition().demand.need;
  if (is_early && stage.share().running()[stage.slot()] > 0) {
    if (early_stages_.emplace(stage.id(), &stage).second)
      held_early_ += first_need;
  } else if (tasks.reads_shuffle() && early_stages_.erase(stage.id()) > 0) {
    held_early_ -= first_need;
  }

  const bool may_speculate = may_launch && pending == 0 &&
                             tasks.headroom() > 0 && AllowsSpeculation(job) &&
                             stage.costs().own().attempts > 0;
  if (may_speculate == stage.may_speculate()) return;
  if (may_speculate) {
    PostponeSpeculation(stage);
  } else {
    speculation_timers_.Set(stage.speculation_timer_, std::nullopt);
  }
}

// The common traits only shrink, so this goes through the jobs at most once for
// each.
const Worker& Cluster::AddWorker(WorkerInfo info, bool is_restored) {
  const Worker& worker = workers_.Add(std::move(info), now_, is_restored);
  if (!common_traits_.NarrowTo(worker)) return worker;
  for (const auto& [id, job] : jobs_) {
    for (ScheduledStage& stage : job->stages()) {
      if (!stage.is_choosy()) WatchDemand(stage);
    }
  }
  return worker;
}

void Cluster::WatchDemand(ScheduledStage& stage) {
  if (stage.stage().has_grown()) {
    grown_stages_.emplace(stage.id(), &stage);
  } else {
    grown_stages_.erase(stage.id());
  }
  stage.is_choosy_ = !common_traits_.Meet(stage.demand());
  stage.free_workers_ = stage.is_choosy()
                            ? &workers_.WatchRoomFor(stage.demand())
                            : &workers_.with_free(stage.slot());
}

void Cluster::LowerMemory(ScheduledStage& stage, int64_t bytes) {
  stage.owner().job_->SetMemory(stage.kind(), bytes);
  UpdateDemand(stage);
  sleepers_.Wake(stage.owner());
}

void Cluster::UpdateDemand(ScheduledStage& stage) {
  EndReservationsOf(stage.owner());
  stage.share_.UpdateDemand();
  workers_.UnwatchRoom(stage.free_workers());
  WatchDemand(stage);
  // Some hosts may be too small for it now.
  stage.stranded_scan_ = {};
}

void Cluster::EndReservationsOf(const ScheduledJob& job) {
  for (size_t i = workers_.reserved().size(); i-- > 0;) {
    const Worker& worker = workers_.reserved().At(i);
    if (&worker.reserved_for()->owner() == &job) Reserve(worker, nullptr);
  }
}

// A job with an outcome wants nothing but its commit or abort, and that only
// once the outcome is stored: a restarted tracker must not decide otherwise
// after a worker has written _SUCCESS.
void Cluster::WindDown(ScheduledJob& job) {
  const JobInProgress& state = job.job();
  CloseCosts(job);
  HoldUntilStored(job);
  for (const Attempt* attempt : LiveAttemptsOf(state)) {
    if (state.Needs(attempt->id.task)) continue;
    if (state.HoldsLease(*attempt) && !state.ended()) {
      // It stays live, and its worker is told to stop it.
      workers_.Notify(*workers_.Find(attempt->worker->session));
      continue;
    }
    Abandon(*attempt, state.lifecycle().outcome == JobState::kKilled
                          ? "the job was killed"
                          : "the job ended without it");
  }
  EndReservationsOf(job);
  sleepers_.Forget(job);
  if (state.ended()) ended_predecessors_.insert(state.id());
}

void Cluster::HoldUntilStored(ScheduledJob& job) {
  if (job.awaited_batch_ == changes_.open_batch()) return;
  job.awaited_batch_ = changes_.AwaitOpenBatchForJob(job.job().id());
}

}  // namespace jobtracker
