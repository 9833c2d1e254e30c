#ifndef SCHEDULER_SCHEDULER_H_
#define SCHEDULER_SCHEDULER_H_

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/time.h"
#include "scheduler/cluster/cluster.h"
#include "scheduler/cluster/reports.h"
#include "scheduler/config.h"
#include "scheduler/job/job_in_progress.h"
#include "scheduler/job/map_outputs.h"
#include "scheduler/sharing/dispatcher.h"

namespace jobtracker {

struct Heartbeat {
  SessionId session = 0;
  int64_t sequence = 0;
  bool draining = false;
  std::vector<AttemptReport> reports;
  std::string problem;
  bool can_end_jobs = false;
};

// What must be stored, all or nothing. The pointers hold until the next event.
struct Changes {
  struct Job {
    const JobInProgress* job;
    std::vector<const Attempt*> attempts;
  };

  Batch batch = 0;
  std::vector<Job> jobs;
  // Null for a session that has ended.
  std::map<SessionId, std::shared_ptr<const WorkerInfo>> workers;
  // Whether each of these hosts is now drained.
  std::map<std::string, bool> drained_hosts;
};

// The scheduler: a state machine with no thread, clock, file or socket. Events
// and the time go in; orders for workers and changes to store come out. The
// same events always give the same results.
//
// Its owner repeats: SetTime; any events; Schedule; deliver OrdersFor each of
// TakeWorkersWithNews; write TakeChanges, and in time report OnStored.
class Scheduler {
 public:
  // `epoch` is stored already, and higher than any before it.
  Scheduler(SchedulerConfig config, int epoch, Time now);

  const Cluster& cluster() const { return cluster_; }

  // Time never goes back.
  void SetTime(Time now);

  // Stored state, to be given before any event: workers first.
  void RestoreWorker(WorkerInfo info);
  void RestoreDrainedHost(absl::string_view host);
  void RestoreJob(std::unique_ptr<JobInProgress> restored);

  // For JobInProgress::IndexHosts.
  std::vector<HostId> ResolveHosts(std::span<const std::string> names);

  // Events.
  void Reconfigure(SchedulerConfig config);
  absl::Status AddJob(std::unique_ptr<JobInProgress> added);
  // These two are kNotFound for a job that is not in memory.
  absl::Status KillJob(const JobId& id, std::string why);
  absl::Status SetPriority(const JobId& id, Priority priority);
  // See twins.h.
  absl::Status CheckIsNoTwin(const WorkerInfo& newcomer, Duration trying_for);
  // The session must be new. Ends any other with the same worker ID.
  void AddWorker(WorkerInfo info);
  void RemoveWorker(SessionId session, absl::string_view why);
  // False if the session is unknown, or a later heartbeat came first.
  bool OnHeartbeat(Heartbeat heartbeat);
  // These three are for a job that is in memory. See map_outputs.h.
  MapOutputPage ListMapOutputs(const JobId& job, size_t cursor);
  void OnFetchFailure(const JobId& job, const AttemptId& map, std::string why);
  void OnOutOfReach(const AttemptId& reduce, const AttemptId& map,
                    std::string why);
  // The worker's connection broke. It gets no work until it is heard from.
  void OnHangUp(SessionId session);
  // kNotFound for a host that no worker, split or setting has named.
  absl::StatusOr<HostId> SetDrained(absl::string_view name, bool drained);
  // Counts no worker's silence so far, as after a pause of the tracker.
  void ExcuseSilence();
  // Returns the jobs whose end is now stored. They leave the scheduler.
  std::vector<std::unique_ptr<JobInProgress>> OnStored(Batch batch);

  // Expires workers and hands out free slots. Returns when to call it again if
  // no event comes first.
  Time Schedule();

  std::vector<SessionId> TakeWorkersWithNews();
  // Those whose last map has just finished.
  absl::btree_set<JobId> TakeJobsWithNews() {
    return std::exchange(cluster_.jobs_with_news, {});
  }
  // Empty for an unknown session.
  Orders OrdersFor(SessionId session) const;

  bool HasChanges() const;
  Changes TakeChanges();
  // The batch after which everything up to now is stored.
  Batch AwaitChanges() { return cluster_.AwaitOpenBatch(); }

 private:
  struct Suspicion {
    int jobs = 0;  // Succeeded jobs that gave up on the host.
    Time until;
  };

  Worker& Register(WorkerInfo info);
  JobInProgress& Admit(std::unique_ptr<JobInProgress> job);
  void RefreshHost(HostId host);
  void StopAwaiting(Worker& worker);
  void EndRecovery();
  void BlameBadHosts(const JobInProgress& job);

  Cluster cluster_;
  Dispatcher dispatcher_{cluster_};
  Changes unsaved_;

  int awaited_workers_ = 0;
  Time recovery_deadline_ = kNever;
  absl::btree_map<HostId, Suspicion> suspects_;
};

}  // namespace jobtracker

#endif  // SCHEDULER_SCHEDULER_H_
