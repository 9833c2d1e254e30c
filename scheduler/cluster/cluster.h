#ifndef SCHEDULER_CLUSTER_CLUSTER_H_
#define SCHEDULER_CLUSTER_CLUSTER_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/btree_set.h"
#include "base/time.h"
#include "scheduler/cluster/change_log.h"
#include "scheduler/cluster/kept_map_outputs.h"
#include "scheduler/cluster/scheduled_job.h"
#include "scheduler/cluster/sleepers.h"
#include "scheduler/cluster/stage_timers.h"
#include "scheduler/config.h"
#include "scheduler/costs/cost_model.h"
#include "scheduler/job/job_in_progress.h"
#include "scheduler/queues/queues.h"
#include "scheduler/workers/common_traits.h"
#include "scheduler/workers/worker_registry.h"

namespace jobtracker {

// The scheduler's state. Each part that it gives access to keeps itself right.
// A change that touches several parts, such as starting an attempt, is one
// function here. It makes no choices: events and the dispatcher do.
class Cluster {
 public:
  using Jobs = absl::btree_map<JobId, std::unique_ptr<ScheduledJob>>;
  using Stages = absl::btree_map<StageId, ScheduledStage*>;

  Cluster(int epoch, Time now) : epoch_(epoch), now_(now) {}
  Cluster(const Cluster&) = delete;
  Cluster& operator=(const Cluster&) = delete;

  const SchedulerConfig& config() const { return config_; }
  int epoch() const { return epoch_; }
  Time now() const { return now_; }
  int64_t round() const { return round_; }

  void Configure(SchedulerConfig config);
  // Ignores a time that is not later.
  void SetTime(Time now);
  void BeginRound() { ++round_; }

  // Parts.

  WorkerRegistry& workers() { return workers_; }
  const WorkerRegistry& workers() const { return workers_; }
  const Topology& topology() const { return workers_.topology(); }
  Queues& queues() { return queues_; }
  const Queues& queues() const { return queues_; }
  ChangeLog& changes() { return changes_; }
  const ChangeLog& changes() const { return changes_; }
  Sleepers& sleepers() { return sleepers_; }
  const Sleepers& sleepers() const { return sleepers_; }

  // Use this rather than WorkerRegistry::Add, since stages may become choosy.
  const Worker& AddWorker(WorkerInfo info, bool is_restored);

  // Costs.

  const CostModel& costs() const { return costs_; }
  // The stage must read splits.
  Forecast ForecastFor(const ScheduledStage& stage) const;
  // The stage has got a slot on its data.
  void EndLocalityWait(ScheduledStage& stage);
  void RestoreProgram(const std::string& name, Program program) {
    costs_.RestoreProgram(name, std::move(program));
  }

  // Jobs.

  const Jobs& jobs() const { return jobs_; }
  // These return null if the job is not in the scheduler.
  ScheduledJob* FindScheduledJob(const JobId& id);
  const JobInProgress* FindJob(const JobId& id) const;
  // For a job that has left it. See KeptMapOutputs.
  bool KeepsMapOutputOf(const JobId& id) const {
    return kept_map_outputs_.Has(id, now_);
  }
  // Whether the batch that the job waits for is stored.
  bool IsStored(const ScheduledJob& job) const {
    return changes_.IsStored(job.awaited_batch());
  }

  // A new job launches nothing until it is stored. The jobs that it waits for
  // must be in the scheduler.
  ScheduledJob& AddJob(std::unique_ptr<JobInProgress> job);
  // A job from the store. If `is_recovering`, it waits for EndRecovery.
  void RestoreJob(std::unique_ptr<JobInProgress> restored, bool is_recovering);
  void EndRecovery();

  // Calls `change(JobInProgress&)`, and then acts on what follows from it. For
  // changes that start or end no attempt, and make no task pending.
  template <typename Function>
  void Change(ScheduledJob& job, Function change) {
    change(*job.job_);
    Update(job);
  }

  // Makes a map, or all maps with output on a worker, pending again. The second
  // does nothing once the job has an outcome.
  void LoseOutput(ScheduledJob& job, const Attempt& map,
                  const std::string& why);
  void LoseOutputsOn(ScheduledJob& job, SessionId worker,
                     const std::string& why);

  // Chains.

  // Tells the jobs that wait for others of those that have ended. Call it
  // before a batch is closed, so that both are stored together.
  void NoteEndedPredecessors();
  // `held` is an attempt at planning its job, and has succeeded. See
  // JobInProgress::TakePlan.
  void TakePlan(const Worker& worker, const HeldAttempt& held,
                std::unique_ptr<JobInProgress> planned);

  // Lets go of what waited for the batch. Returns the jobs whose end is now
  // stored, which must then be retired.
  std::vector<JobId> OnStored(Batch batch);
  std::unique_ptr<JobInProgress> Retire(ScheduledJob& job);

  // Attempts. Each `held` is one of the worker's, and no orphan.

  Locality LocalityOf(const ScheduledStage& stage, TaskIndex task,
                      HostId host) const;

  // Starts an attempt, or fails the job if the task has used up this epoch's
  // attempt numbers. For `is_ahead`, see HeldAttempt.
  void Launch(ScheduledStage& stage, TaskIndex task, const Worker& worker,
              PlacementReason reason, bool is_ahead = false);
  // Takes over an attempt that an earlier tracker launched, with that many
  // bytes of memory. Zero means as many as its stage's tasks get now.
  const HeldAttempt& Adopt(ScheduledJob& job, const AttemptId& id,
                           const Worker& worker, Time start, int64_t memory);
  // Hands an attempt that was launched in this round to another worker.
  void Move(const Worker& from, const AttemptId& id, const Worker& to);
  void NoteProgress(const Worker& worker, const HeldAttempt& held,
                    float progress, std::string message, const InputRead& read);
  void NoteUsage(const HeldAttempt& held, const Usage& usage) {
    held.stage->owner().job_->NoteUsage(*held.attempt, usage);
  }
  // For a launch ahead, so that its wait does not count as its time. This one
  // takes orphans too.
  void CorrectStart(const HeldAttempt& held, Duration elapsed);
  // The attempt has only its commit left: frees its slots and all but `kept`,
  // and learns from its duration. This one takes orphans too.
  void FinishWork(Worker& worker, const HeldAttempt& held,
                  const InputRead& read, const Resources& kept);
  // Ends the attempt, and any others that this makes useless. They become
  // orphans, which their workers are told to stop.
  void End(const Worker& worker, const HeldAttempt& held, AttemptEnd end);
  // Ends a live attempt as killed, to make room for other work.
  void Preempt(const Attempt& attempt, std::string why);
  // The same, and its stage starts no more tasks until its input is whole.
  void PreemptAndHoldBack(const Attempt& attempt, std::string why);

  // The workers that take launches ahead and have finished a map since the last
  // call, each with that map's job.
  absl::btree_set<std::pair<SessionId, JobId>> TakeWorkersThatFinishedMaps() {
    return std::exchange(workers_that_finished_maps_, {});
  }

  // The stage's tasks get that many bytes from now on.
  void LowerMemory(ScheduledStage& stage, int64_t bytes);

  // Null ends the reservation.
  void Reserve(const Worker& worker, ScheduledStage* stage);

  // Hosts that jobs cannot do without.

  // Blocks the tasks whose hosts have gone, and unblocks those whose hosts are
  // back.
  void NoteChangedHosts();
  // The jobs with tasks that wait for a missing host, by when that began.
  const absl::btree_set<std::pair<Time, JobId>>& jobs_missing_hosts() const {
    return jobs_missing_hosts_;
  }

  // Indexes of stages.

  // Those that have tasks running while their input is not yet whole.
  const Stages& early_stages() const { return early_stages_; }
  // Has some of each resource that those stages' tasks need, and no other.
  const Resources& held_early() const { return held_early_; }
  // Those whose tasks get more memory than they did at first.
  const Stages& grown_stages() const { return grown_stages_; }
  // Those that have nothing pending, by when to look for stragglers next.
  const StageTimers& speculation_timers() const { return speculation_timers_; }
  bool AllowsSpeculation(const JobInProgress& job) const {
    return job.settings().speculate_maps && config_.speculation_cap > 0;
  }
  void PostponeSpeculation(ScheduledStage& stage);
  // What speculative attempts hold.
  const Resources& speculative() const { return speculative_; }
  // The jobs whose last map has finished since the last call.
  absl::btree_set<JobId> TakeJobsWithMapsFinished();

 private:
  ScheduledJob& Admit(std::unique_ptr<JobInProgress> job);
  // Advances the job, has its changes stored, and updates its stages' indexes.
  void Update(ScheduledJob& job);
  void UpdateIndexes(ScheduledStage& stage);
  void WatchDemand(ScheduledStage& stage);
  // Its tasks' memory has changed.
  void UpdateDemand(ScheduledStage& stage);
  void EndReservationsOf(const ScheduledJob& job);
  void WindDown(ScheduledJob& job);
  // The job launches nothing until its present state is stored.
  void HoldUntilStored(ScheduledJob& job);

  void WatchPredecessors(const JobInProgress& job);
  void UnwatchPredecessors(const JobInProgress& job);

  void OpenCosts(ScheduledJob& job);
  // The job has its outcome, so what the model has learned is stored.
  void CloseCosts(ScheduledJob& job);
  // How often a stage with nothing pending is checked for stragglers.
  Duration SpeculationInterval(const ScheduledStage& stage) const;
  void SaveProgramOf(const JobInProgress& job);
  // Tells the cost model how long the attempt has run, if it is a map's.
  void LearnFrom(ScheduledStage& stage, const Attempt& attempt, HostId host,
                 Observation::Status status);

  void FindMissingHosts(ScheduledJob& job);
  // Returns whether that has changed what the job can run.
  bool NoteHost(ScheduledJob& job, HostId host);
  void SetMissesHostsSince(ScheduledJob& job, std::optional<Time> since);
  void UpdateWaitForHosts(ScheduledJob& job);

  // Puts an attempt on the worker. It fills in `held`'s ID and resources.
  const HeldAttempt& Hold(const Worker& worker, HeldAttempt held);
  // Counts `change` towards the attempt's stage.
  void CountUse(const HeldAttempt& held, const Resources& change);
  void Detach(const Worker& worker, const HeldAttempt& held, AttemptEnd end);
  void Abandon(const Attempt& attempt, std::string why);

  SchedulerConfig config_;
  const int epoch_;
  Time now_;
  int64_t round_ = 0;

  WorkerRegistry workers_;
  CommonTraits common_traits_;
  Queues queues_{workers_.capacity()};
  ChangeLog changes_;
  Sleepers sleepers_;
  CostModel costs_;
  Jobs jobs_;
  KeptMapOutputs kept_map_outputs_;

  Stages early_stages_;
  // The sum of the needs with which they began.
  Resources held_early_;
  Stages grown_stages_;
  StageTimers speculation_timers_;
  Resources speculative_;
  absl::btree_set<JobId> jobs_with_maps_finished_;
  absl::btree_set<std::pair<SessionId, JobId>> workers_that_finished_maps_;
  // Each predecessor, with each job that waits for it.
  absl::btree_set<std::pair<JobId, JobId>> waits_;
  // Those of the predecessors that have ended.
  absl::btree_set<JobId> ended_predecessors_;
  absl::btree_set<JobId> jobs_needing_hosts_;
  absl::btree_set<std::pair<Time, JobId>> jobs_missing_hosts_;
};

}  // namespace jobtracker

#endif  // SCHEDULER_CLUSTER_CLUSTER_H_
