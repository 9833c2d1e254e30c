#include "scheduler/cluster/change_log.h"

namespace jobtracker {
namespace {

template <typename Waiter>
std::vector<Waiter> TakeUpTo(Batch batch, std::deque<Waiter>& waiting) {
  std::vector<Waiter> taken;
  for (; !waiting.empty() && waiting.front().first <= batch;
       waiting.pop_front()) {
    taken.push_back(waiting.front());
  }
  return taken;
}

}  // namespace

bool ChangeLog::HasChanges() const {
  return open_batch_is_awaited_ || !unsaved_jobs_.empty() ||
         !open_.workers.empty() || !open_.drained_hosts.empty() ||
         !open_.data_hosts.empty() || !open_.programs.empty();
}

Batch ChangeLog::AwaitOpenBatch() {
  open_batch_is_awaited_ = true;
  return open_batch_;
}

Batch ChangeLog::AwaitOpenBatchForJob(const JobId& job) {
  jobs_.emplace_back(open_batch_, job);
  return AwaitOpenBatch();
}

Batch ChangeLog::AwaitOpenBatchForWorker(SessionId worker) {
  workers_.emplace_back(open_batch_, worker);
  return AwaitOpenBatch();
}

Changes ChangeLog::TakeChanges() {
  Changes changes = std::exchange(open_, {});
  changes.batch = open_batch_++;
  open_batch_is_awaited_ = false;
  for (JobInProgress* job : unsaved_jobs_) {
    changes.jobs.push_back({job, job->TakeUnsavedAttempts()});
  }
  unsaved_jobs_.clear();
  return changes;
}

ChangeLog::Waiters ChangeLog::OnStored(Batch batch) {
  stored_batch_ = batch;
  return {TakeUpTo(batch, workers_), TakeUpTo(batch, jobs_)};
}

}  // namespace jobtracker
