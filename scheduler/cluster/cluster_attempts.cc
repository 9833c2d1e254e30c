// The part of Cluster that puts attempts on workers and takes them off.

#include <utility>

#include "absl/strings/str_cat.h"
#include "scheduler/cluster/cluster.h"
#include "scheduler/resources/resource_kind.h"

namespace jobtracker {

Locality Cluster::LocalityOf(const ScheduledStage& stage, TaskIndex task,
                             HostId host) const {
  const auto locations = stage.task(task).split.locations;
  if (locations.empty()) return Locality::kNone;
  const auto holder = [&stage](LocationIndex location) {
    return stage.pending().At(location).host();
  };
  if (std::ranges::count(locations, host, holder) > 0)
    return Locality::kNodeLocal;
  const RackId rack = topology().rack(host);
  const auto is_in_rack = [&](HostId other) {
    return topology().rack(other) == rack;
  };
  return rack != kNoRack && std::ranges::any_of(locations, is_in_rack, holder)
             ? Locality::kRackLocal
             : Locality::kOffRack;
}

void Cluster::Launch(ScheduledStage& stage, TaskIndex task,
                     const Worker& worker, PlacementReason reason,
                     bool is_ahead) {
  JobInProgress& job = *stage.owner().job_;
  const AttemptId id = job.NextAttemptId(stage.stage().IdOf(task), epoch_);
  if (job.EpochOf(id) != epoch_) {
    job.GiveUp(id.task,
               absl::StrCat(ToString(id.task), " reached the limit of ",
                            kAttemptsPerEpoch, " attempts"));
    Update(stage.owner());
    return;
  }
  const Attempt& attempt = job.StartAttempt(
      {.id = id,
       .worker = worker.shared_info(),
       .start = now_,
       .memory_limit = stage.stage().memory(),
       .comparison = stage.locality_wait().TakeComparison(task),
       .locality = LocalityOf(stage, task, worker.host()),
       .reason = reason});
  if (IsRemote(attempt.locality)) costs_.NoteRemoteLaunch(stage.costs_);
  Hold(worker, {.stage = &stage,
                .attempt = &attempt,
                .is_ahead = is_ahead,
                .round = round_});
  workers_.Notify(worker);
  UpdateIndexes(stage);
}

const HeldAttempt& Cluster::Adopt(ScheduledJob& job, const AttemptId& id,
                                  const Worker& worker, Time start,
                                  int64_t memory) {
  ScheduledStage& stage = job.stage(*StageKindOf(id.task));
  const TaskIndex task = stage.stage().IndexOf(id.task);
  const Attempt& attempt = job.job_->StartAttempt(
      {.id = id,
       .worker = worker.shared_info(),
       .start = start,
       .memory_limit = memory > 0 ? memory : stage.stage().memory(),
       .locality = LocalityOf(stage, task, worker.host()),
       .reason = PlacementReason::kAdopted});
  const HeldAttempt& held =
      Hold(worker, {.stage = &stage, .attempt = &attempt});
  for (ScheduledStage& any : job.stages()) UpdateIndexes(any);
  return held;
}

void Cluster::Move(const Worker& from, const AttemptId& id, const Worker& to) {
  const HeldAttempt held = *from.FindAttempt(id);
  workers_.Change(
      from, [&id](Worker& worker) { worker.Release(*worker.FindAttempt(id)); });
  workers_.Change(to, [&held](Worker& worker) { worker.Hold(held); });
  workers_.Notify(to);
  const ScheduledStage& stage = *held.stage;
  stage.owner().job_->MoveAttempt(
      *held.attempt, to.shared_info(),
      LocalityOf(stage, stage.stage().IndexOf(id.task), to.host()));
}

void Cluster::NoteProgress(const Worker& worker, const HeldAttempt& held,
                           float progress, std::string message,
                           const InputRead& read) {
  JobInProgress& job = *held.stage->owner().job_;
  job.NoteProgress(*held.attempt, progress, std::move(message));
  job.NoteRead(*held.attempt, read);
  LearnFrom(*held.stage, *held.attempt, worker.host(),
            Observation::Status::kRunning);
}

void Cluster::CorrectStart(const HeldAttempt& held, Duration elapsed) {
  // Without slots, it has finished its work, and its start has been noted.
  if (held.is_orphan() || held.resources.empty()) return;
  held.stage->owner().job_->PostponeStart(*held.attempt, now_ - elapsed);
}

void Cluster::FinishWork(Worker& worker, const HeldAttempt& held,
                         const InputRead& read, const Resources& kept) {
  const Resources freed = worker.FinishWork(held, kept);
  if (held.is_orphan() || freed.empty()) return;
  ScheduledStage& stage = *held.stage;
  if (freed[stage.slot()] > 0) {
    stage.owner().job_->NoteWorkDone(*held.attempt, now_);
    stage.owner().job_->NoteRead(*held.attempt, read);
    LearnFrom(stage, *held.attempt, worker.host(),
              Observation::Status::kFinished);
    if (worker.health().takes_launches_ahead && stage.stage().reads_splits()) {
      workers_that_finished_maps_.emplace(worker.session(), stage.job().id());
    }
  }
  CountUse(held, freed * -1);
  UpdateIndexes(stage);
}

void Cluster::End(const Worker& worker, const HeldAttempt& held,
                  AttemptEnd end) {
  ScheduledJob& job = held.stage->owner();
  ScheduledStage& scheduled = *held.stage;
  const Stage& stage = scheduled.stage();
  const TaskInProgress& task = stage.task(stage.IndexOf(held.id.task));
  const bool raises_memory = end.raised_memory > stage.memory();
  Detach(worker, held, std::move(end));
  if (raises_memory) UpdateDemand(scheduled);
  while (task.state == TaskState::kSucceeded && task.live_attempts > 0) {
    Abandon(*task.FindAttempt(&Attempt::is_live),
            "another attempt finished first");
  }
  if (stage.definition().feeds_shuffle) {
    // Reduces leave out a map that has failed for good. A restarted tracker
    // must know that, or it would run the map again.
    if (task.state == TaskState::kFailed) HoldUntilStored(job);
    if (stage.unfinished() == 0)
      jobs_with_maps_finished_.insert(job.job().id());
  }
  sleepers_.Wake(job);
  Update(job);
}

void Cluster::Preempt(const Attempt& attempt, std::string why) {
  ScheduledJob& job = *FindScheduledJob(attempt.id.task.job);
  Abandon(attempt, std::move(why));
  sleepers_.Wake(job);
  Update(job);
}

void Cluster::PreemptAndHoldBack(const Attempt& attempt, std::string why) {
  ScheduledJob& job = *FindScheduledJob(attempt.id.task.job);
  job.stage(*StageKindOf(attempt.id.task)).has_yielded_ = true;
  Preempt(attempt, std::move(why));
}

void Cluster::Reserve(const Worker& worker, ScheduledStage* stage) {
  if (ScheduledStage* old = worker.reserved_for()) {
    old->share_.AddReservedTasks(-1);
  }
  if (stage != nullptr) stage->share_.AddReservedTasks(1);
  workers_.Change(worker, [stage](Worker& reserved) {
    reserved.Reserve(stage, stage == nullptr ? Resources() : stage->need());
  });
}

const HeldAttempt& Cluster::Hold(const Worker& worker, HeldAttempt held) {
  held.id = held.attempt->id;
  held.resources = held.stage->need();
  held.resources[Resource::kMemory] = MemoryNeedOf(held.attempt->memory_limit);
  if (held.attempt->state != AttemptState::kRunning) {
    // Only a job that commits with its own code still has processes by then.
    const bool has_processes = held.stage->job().settings().own_committer;
    held.resources = HeldDuringCommit(
        held.resources, has_processes ? held.resources.Shared() : Resources());
  }
  CountUse(held, held.resources);
  workers_.Change(worker, [&held](Worker& holder) { holder.Hold(held); });
  return worker.attempts().back();
}

void Cluster::CountUse(const HeldAttempt& held, const Resources& change) {
  held.stage->share_.AddRunning(change);
  if (held.attempt->reason == PlacementReason::kSpeculation) {
    speculative_ += change;
  }
}

void Cluster::Detach(const Worker& worker, const HeldAttempt& held,
                     AttemptEnd end) {
  CountUse(held, held.resources * -1);
  held.stage->owner().job_->EndAttempt(*held.attempt, std::move(end), now_);
  workers_.MakeOrphan(worker, held);
}

void Cluster::Abandon(const Attempt& attempt, std::string why) {
  const Worker& worker = *workers_.Find(attempt.worker->session);
  const HeldAttempt& held = *worker.FindAttempt(attempt.id);
  // Otherwise the slowest remote reads would be the ones never heard of.
  if (attempt.state == AttemptState::kRunning) {
    LearnFrom(*held.stage, attempt, worker.host(),
              Observation::Status::kStopped);
  }
  Detach(worker, held, {AttemptState::kKilled, std::move(why)});
}

}  // namespace jobtracker
