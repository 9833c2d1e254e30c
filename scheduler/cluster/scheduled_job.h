// A job and its stages together with what the scheduler knows about them while
// they run. None of that knowledge is stored.

#ifndef SCHEDULER_CLUSTER_SCHEDULED_JOB_H_
#define SCHEDULER_CLUSTER_SCHEDULED_JOB_H_

#include <algorithm>
#include <list>
#include <memory>
#include <optional>
#include <utility>

#include "base/time.h"
#include "scheduler/cluster/fetch_complaints.h"
#include "scheduler/cluster/host_health.h"
#include "scheduler/cluster/locality_wait.h"
#include "scheduler/cluster/stage_timers.h"
#include "scheduler/costs/cost_model.h"
#include "scheduler/job/job_in_progress.h"
#include "scheduler/job/stage.h"
#include "scheduler/queues/fair_share.h"
#include "scheduler/queues/queue.h"
#include "scheduler/workers/room_index.h"

namespace jobtracker {

class ScheduledJob;

// What the dispatcher offers slots to.
class ScheduledStage {
 public:
  ScheduledStage(ScheduledJob& owner, const JobInProgress& job,
                 const Stage& stage, Queue& queue)
      : owner_(owner),
        job_(job),
        stage_(stage),
        share_(*this, job, stage, queue),
        sleep_timer_(*this, id()),
        speculation_timer_(*this, id()) {}

  StageId id() const { return {job_.id(), stage_.kind()}; }
  ScheduledJob& owner() const { return owner_; }
  const JobInProgress& job() const { return job_; }
  const Stage& stage() const { return stage_; }
  StageKind kind() const { return stage_.kind(); }
  bool is_pinned() const { return stage_.is_pinned(); }
  Resource slot() const { return stage_.slot(); }
  const Demand& demand() const { return stage_.demand(); }
  const Resources& need() const { return stage_.need(); }
  // Whether it asks for more than slots, or for a capability or runner that not
  // every worker has had.
  bool is_choosy() const { return is_choosy_; }
  // Has each worker with room for one of its tasks. Unless it is choosy, it has
  // all that have a slot free.
  const WorkerSet& free_workers() const { return *free_workers_; }
  const PendingTasks& pending() const { return stage_.pending(); }
  const TaskInProgress& task(TaskIndex index) const {
    return stage_.task(index);
  }

  const FairShare& share() const { return share_; }
  const Queue& queue() const { return share_.queue(); }
  // Empty unless it reads splits.
  const JobCosts& costs() const { return costs_; }
  bool is_asleep() const { return sleep_timer_.is_set(); }
  bool may_speculate() const { return speculation_timer_.is_set(); }

  LocalityWait& locality_wait() { return locality_wait_; }
  const LocalityWait& locality_wait() const { return locality_wait_; }
  // For tasks that have no usable worker on any of their hosts.
  TaskScan& stranded_scan() { return stranded_scan_; }

  void SkipForRound(int64_t round) { share_.SkipForRound(round); }
  Time preempts_again_at() const { return preempts_again_at_; }
  // Whether it may now preempt tasks that are only waiting for their input. If
  // so, it may not do so again for `pause`.
  bool TryBeginPreempting(Time now, Duration pause) {
    if (now < preempts_again_at_) return false;
    preempts_again_at_ = now + pause;
    return true;
  }

 private:
  friend class Cluster;
  friend class Sleepers;

  ScheduledJob& owner_;
  const JobInProgress& job_;
  const Stage& stage_;
  FairShare share_;
  bool is_choosy_ = false;
  const WorkerSet* free_workers_ = nullptr;
  StageTimer sleep_timer_;
  StageTimer speculation_timer_;
  // It has had to give up a slot, and takes no more until its input is whole.
  bool has_yielded_ = false;
  Time preempts_again_at_;
  JobCosts costs_;
  LocalityWait locality_wait_;
  TaskScan stranded_scan_;
};

class ScheduledJob {
 public:
  ScheduledJob(std::unique_ptr<JobInProgress> job, Queue& queue)
      : job_(std::move(job)), health_(job_->settings().max_failures_per_host) {
    for (const Stage& stage : job_->stages()) {
      stages_.emplace_back(*this, *job_, stage, queue);
    }
  }

  const JobInProgress& job() const { return *job_; }
  std::list<ScheduledStage>& stages() { return stages_; }
  const std::list<ScheduledStage>& stages() const { return stages_; }
  // The job must have such a stage.
  ScheduledStage& stage(StageKind kind) { return StageIn(stages_, kind); }
  const ScheduledStage& stage(StageKind kind) const {
    return StageIn(stages_, kind);
  }

  HostHealth& health() { return health_; }
  const HostHealth& health() const { return health_; }
  FetchComplaints& complaints() { return complaints_; }

  // The host that serves its output, or kNoHost.
  HostId output_host() const { return output_host_; }
  bool is_output_host_missing() const { return is_output_host_missing_; }
  // Set while some of its tasks wait for a missing host.
  std::optional<Time> misses_hosts_since() const { return misses_hosts_since_; }

  // It was restored after a restart, and launches nothing until the workers
  // have said what they already run.
  bool is_recovering() const { return is_recovering_; }
  // It also launches nothing until this batch is stored.
  Batch awaited_batch() const { return awaited_batch_; }
  // The last batch that has, or will have, changes of the job.
  Batch last_saved_in() const { return last_saved_in_; }

 private:
  friend class Cluster;

  template <typename Stages>
  static auto StageIn(Stages& stages, StageKind kind)
      -> decltype(stages.front()) {
    return *std::ranges::find(stages, kind, &ScheduledStage::kind);
  }

  std::unique_ptr<JobInProgress> job_;
  std::list<ScheduledStage> stages_;
  bool is_recovering_ = false;
  HostId output_host_ = kNoHost;
  bool is_output_host_missing_ = false;
  std::optional<Time> misses_hosts_since_;
  Batch awaited_batch_ = 0;
  Batch last_saved_in_ = 0;
  // Whether it had ended, and its outcome, when it was last wound down.
  std::optional<std::pair<bool, JobState>> wound_down_as_;
  HostHealth health_;
  FetchComplaints complaints_;
};

}  // namespace jobtracker

#endif  // SCHEDULER_CLUSTER_SCHEDULED_JOB_H_
