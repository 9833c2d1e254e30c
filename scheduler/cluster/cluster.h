#ifndef SCHEDULER_CLUSTER_CLUSTER_H_
#define SCHEDULER_CLUSTER_CLUSTER_H_

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/btree_set.h"
#include "base/time.h"
#include "scheduler/cluster/topology.h"
#include "scheduler/cluster/worker_registry.h"
#include "scheduler/config.h"
#include "scheduler/job/job_in_progress.h"
#include "scheduler/job/task_durations.h"
#include "scheduler/sharing/queues.h"

namespace jobtracker {

// How often a job with nothing pending is looked over for stragglers.
inline constexpr Duration kSpeculationInterval = std::chrono::seconds(1);

using JobTimers = absl::btree_set<std::pair<Time, JobId>>;

// All of the scheduler's state, and the bookkeeping that keeps its parts in
// step. It makes no choices: events and the dispatcher do, through the
// functions below.
struct Cluster {
  Cluster(SchedulerConfig config, int epoch)
      : config(std::move(config)), epoch(epoch) {}
  Cluster(const Cluster&) = delete;
  Cluster& operator=(const Cluster&) = delete;

  // Null if the job is not in memory.
  JobInProgress* FindJob(const JobId& id) const;
  Locality LocalityOf(const JobInProgress& job, const TaskInProgress& task,
                      HostId host) const;
  bool IsStored(Batch batch) const { return batch <= stored_batch; }
  // Whether the job is clear to launch anything at all.
  bool MayLaunch(const JobInProgress& job) const;

  // Starts an attempt at a task, or fails the job if the task has used up this
  // epoch's attempt numbers.
  void Launch(JobInProgress& job, const TaskId& task, Worker& worker,
              PlacementReason reason);
  // Puts an attempt on a worker's books.
  HeldAttempt& Hold(JobInProgress& job, Attempt& attempt, Worker& worker);
  // Hands an attempt that was launched in this round to another worker.
  void Move(Worker& from, const AttemptId& id, Worker& to);
  // The attempt's work is done: frees its slots and learns from its duration.
  void FinishWork(Worker& worker, HeldAttempt& held);
  // Ends the attempt, and whatever that makes useless.
  void End(Worker& worker, HeldAttempt& held, AttemptState state,
           std::string message);
  // Ends a live attempt as killed, and has its worker stop it.
  void Kill(Attempt& attempt, std::string why);
  // Null ends the reservation.
  void Reserve(Worker& worker, JobInProgress* job);

  void Sleep(JobInProgress& job, Time until);
  void Wake(JobInProgress& job);
  void WakeAll(Time due = kNever);
  void SetSpeculationTimer(JobInProgress& job, std::optional<Time> time);

  // Call after any change to a job: advances it and updates its indexes.
  void Settle(JobInProgress& job);
  // Returns the open batch, and has it written even if it stays empty.
  Batch AwaitOpenBatch() {
    open_batch_is_awaited = true;
    return open_batch;
  }
  // The job launches nothing until its present state is stored.
  void Gate(JobInProgress& job);

  SchedulerConfig config;
  const int epoch;
  Time now;
  int64_t round = 0;

  Topology topology;
  WorkerRegistry workers{topology};
  Queues queues;
  absl::btree_map<JobId, std::unique_ptr<JobInProgress>> jobs;
  // Of all jobs, for one that has finished no map yet.
  RecentDurations durations{512};

  absl::btree_set<JobId> jobs_with_pending_step;
  // Jobs whose reduces hold slots while maps have yet to finish.
  absl::btree_set<JobId> jobs_reducing_early;
  // Jobs whose reduces should hear that the last map has finished.
  absl::btree_set<JobId> jobs_with_news;
  JobTimers sleepers;
  // Jobs that are told of freed hosts: those that sleep, or have of late.
  std::vector<JobInProgress*> watchers;
  // What the pending maps of jobs that sleep for their data would take.
  int64_t slots_awaited = 0;
  JobTimers speculation_timers;
  DenseSet<Worker, &Worker::reserved_position> reserved_workers;
  int64_t speculative_slots = 0;
  // Workers that may have orders they have not heard.
  DenseSet<Worker, &Worker::news_position> workers_with_news;

  // Changes made now go into `open_batch`.
  Batch open_batch = 1;
  bool open_batch_is_awaited = false;
  Batch stored_batch = 0;
  std::vector<JobInProgress*> unsaved_jobs;
  // What to look at again when a batch is stored.
  std::deque<std::pair<Batch, JobId>> gated_jobs;
  std::deque<std::pair<Batch, SessionId>> gated_workers;

 private:
  void CountShare(const HeldAttempt& held, int64_t sign);
  void Detach(Worker& worker, HeldAttempt& held, AttemptState state,
              std::string message);
  void Abandon(Attempt& attempt, std::string why);
  void WindDown(JobInProgress& job);
  void UpdateIndexes(JobInProgress& job);
};

}  // namespace jobtracker

#endif  // SCHEDULER_CLUSTER_CLUSTER_H_
