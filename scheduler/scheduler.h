#ifndef SCHEDULER_SCHEDULER_H_
#define SCHEDULER_SCHEDULER_H_

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/btree_set.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/time.h"
#include "scheduler/cluster/change_log.h"
#include "scheduler/cluster/cluster.h"
#include "scheduler/cluster/host_health.h"
#include "scheduler/config.h"
#include "scheduler/dispatch/dispatcher.h"
#include "scheduler/events/heartbeat.h"
#include "scheduler/events/map_outputs.h"
#include "scheduler/events/orders.h"
#include "scheduler/job/job_in_progress.h"
#include "scheduler/types.h"

namespace jobtracker {

// The scheduler: a state machine with no thread, clock, file or socket. Events
// and the time go in; orders for workers and changes to store come out. The
// same events always give the same results.
//
// Its owner repeats: SetTime; any events; Schedule; deliver the OrdersFor each
// of TakeWorkersToNotify; write TakeChanges, and in time report OnStored.
class Scheduler {
 public:
  // `epoch` is stored already, and higher than any before it.
  Scheduler(SchedulerConfig config, int epoch, Time now);

  // The state, for reading.
  const Cluster& cluster() const { return cluster_; }

  // Time never goes back.
  void SetTime(Time now) { cluster_.SetTime(now); }

  // Stored state, to be given before any event: workers first.
  void RestoreWorker(WorkerInfo info);
  void RestoreDrainedHost(absl::string_view host);
  void RestoreDataHost(DataHost stored);
  void RestoreProgram(const std::string& name, Program program) {
    cluster_.RestoreProgram(name, std::move(program));
  }
  void RestoreJob(std::unique_ptr<JobInProgress> job);

  // Events from users and operators.
  void Reconfigure(SchedulerConfig config);
  // kUnavailable if it waits for a job that is not in the scheduler. The store
  // then knows how that one has ended.
  absl::Status AddJob(std::unique_ptr<JobInProgress> job);
  // These two are kNotFound for a job that is not in the scheduler.
  absl::Status KillJob(const JobId& id, std::string why);
  absl::Status SetPriority(const JobId& id, Priority priority);
  // kNotFound for a host that no worker, split or setting has named.
  absl::StatusOr<HostId> SetDrained(absl::string_view name, bool drained);
  // Forgets, and returns, the host's data directories that are missing.
  absl::StatusOr<std::vector<std::string>> RetireHost(absl::string_view name);

  // Events from workers.
  // See events/duplicate_workers.h.
  absl::Status CheckIsNoDuplicate(const WorkerInfo& newcomer,
                                  Duration trying_for);
  // The session must be new. Ends any other with the same worker ID.
  void AddWorker(WorkerInfo info);
  void RemoveWorker(SessionId session, absl::string_view why);
  // False if the session is unknown, or a later heartbeat came first.
  bool OnHeartbeat(Heartbeat heartbeat);
  // The attempt has planned its job's input, and `planned` is the job with
  // those splits. Fails as FindPlanningJob does.
  absl::Status OnPlanned(SessionId session, const AttemptId& attempt,
                         std::unique_ptr<JobInProgress> planned);
  // kFailedPrecondition unless the session has that attempt, which is live and
  // plans its job's input.
  absl::StatusOr<const JobInProgress*> FindPlanningJob(
      SessionId session, const AttemptId& attempt) const;
  // The worker's connection broke. It gets no work until it is heard from.
  void OnHangUp(SessionId session);

  // Events from reduces. See events/map_outputs.h.
  // They do and return nothing if the job is not in the scheduler.
  void OnFetchFailure(const JobId& job, const FetchFailure& failure);
  std::optional<MapOutputPage> ListMapOutputs(const JobId& job, size_t cursor);

  // The tracker itself was paused, so workers' silence so far does not count.
  void ExcuseSilence();

  // Expires workers and hands out free resources. Returns when to call it again
  // if no event comes first.
  Time Schedule();

  // The workers that may have orders which they have not heard.
  std::vector<SessionId> TakeWorkersToNotify() {
    return cluster_.workers().TakeWorkersToNotify();
  }
  std::vector<SessionId> TakeEndedSessions() {
    return cluster_.workers().TakeEndedSessions();
  }
  // The jobs whose reduces should hear that the last map has finished.
  absl::btree_set<JobId> TakeJobsWithMapsFinished() {
    return cluster_.TakeJobsWithMapsFinished();
  }

  // The batch after which everything up to now is stored.
  Batch AwaitChanges() { return cluster_.changes().AwaitOpenBatch(); }
  bool HasChanges() const { return cluster_.changes().HasChanges(); }
  Changes TakeChanges();
  // Returns the jobs whose end is now stored. They leave the scheduler.
  std::vector<std::unique_ptr<JobInProgress>> OnStored(Batch batch);

 private:
  // One fewer of the workers from before the restart is yet to be heard from.
  void StopAwaitingWorker();
  void EndRecovery();

  Cluster cluster_;
  Dispatcher dispatcher_{cluster_};
  SuspectHosts suspects_;
  int awaited_workers_ = 0;
  Time recovery_deadline_ = kNever;
};

}  // namespace jobtracker

#endif  // SCHEDULER_SCHEDULER_H_
