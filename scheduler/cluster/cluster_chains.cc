// The part of Cluster that keeps a job waiting until its predecessors have
// succeeded, and gives it its maps once a worker has planned them.

#include <utility>

#include "scheduler/cluster/cluster.h"

namespace jobtracker {

// A failure ends more jobs, which the same loop then meets.
void Cluster::NoteEndedPredecessors() {
  while (!ended_predecessors_.empty()) {
    const JobId ended = *ended_predecessors_.begin();
    ended_predecessors_.erase(ended);
    for (auto wait = waits_.lower_bound({ended, JobId()});
         wait != waits_.end() && wait->first == ended;
         wait = waits_.erase(wait)) {
      ScheduledJob& job = *FindScheduledJob(wait->second);
      if (job.job().ended()) continue;
      job.job_->NotePredecessorEnd(ended, FindJob(ended)->lifecycle());
      HoldUntilStored(job);
      Update(job);
    }
  }
}

// The job's stages are replaced, so it leaves the indexes and enters them anew.
void Cluster::TakePlan(const Worker& worker, const HeldAttempt& held,
                       std::unique_ptr<JobInProgress> planned) {
  ScheduledJob& before = held.stage->owner();
  Detach(worker, held, {AttemptState::kSucceeded});
  // A restarted tracker may have adopted a second attempt.
  while (!before.job().attempts().live().empty()) {
    Abandon(before.job().attempts().live().At(0),
            "another attempt finished first");
  }
  sleepers_.Forget(before);
  const bool is_recovering = before.is_recovering_;
  const Batch last_saved_in = before.last_saved_in_;
  std::unique_ptr<JobInProgress> state = Retire(before);
  state->TakePlan(std::move(planned), epoch_);

  ScheduledJob& job = Admit(std::move(state));
  job.is_recovering_ = is_recovering;
  job.last_saved_in_ = last_saved_in;
  HoldUntilStored(job);
  Update(job);
}

void Cluster::WatchPredecessors(const JobInProgress& job) {
  for (const JobId& id : job.lifecycle().waits_for) {
    waits_.emplace(id, job.id());
    // While jobs are restored, the predecessor may be yet to come.
    const JobInProgress* predecessor = FindJob(id);
    if (predecessor != nullptr && predecessor->ended()) {
      ended_predecessors_.insert(id);
    }
  }
}

void Cluster::UnwatchPredecessors(const JobInProgress& job) {
  for (const JobId& id : job.lifecycle().waits_for) {
    waits_.erase({id, job.id()});
  }
}

}  // namespace jobtracker
