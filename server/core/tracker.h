#ifndef SERVER_CORE_TRACKER_H_
#define SERVER_CORE_TRACKER_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "jobtracker/v1/admin_service.pb.h"
#include "jobtracker/v1/worker_service.pb.h"
#include "scheduler/scheduler.h"
#include "server/auth/tickets.h"
#include "server/convert/worker_messages.h"
#include "server/core/calls/job_waiters.h"
#include "server/core/calls/log_proxy.h"
#include "server/core/calls/parked_heartbeats.h"
#include "server/core/calls/reduce_calls.h"
#include "server/core/launch_finisher.h"
#include "server/core/reply.h"
#include "server/core/secrets_table.h"
#include "server/core/session_table.h"
#include "server/core/totals.h"
#include "server/core/user_quotas.h"
#include "server/core/write_batcher.h"
#include "server/limits.h"
#include "server/store/job_file_cache.h"
#include "server/store/recovery.h"
#include "server/store/store.h"

namespace jobtracker {

// The tracker's side of the protocol. It turns calls into the scheduler's
// events, and decides what each call waits for before it is answered. Like the
// scheduler it has no thread, clock or I/O, so the daemon and the fault
// simulation run the same code.
//
// Its owner runs an event loop. Each iteration is: BeginIteration; OnWritten,
// if a write has ended; any calls; EndIteration; TakeWrite.
class Tracker {
 public:
  enum class WriteUrgency : uint8_t {
    kNothingToWrite,
    // Only attempts' results, which their workers keep until they are stored.
    kCanWait,
    // A caller, a job or a commit grant is held up until the next write.
    kAwaited,
  };

  // `cluster_secret` is what tickets are derived from.
  Tracker(SchedulerConfig config, RecoveredState state,
          absl::string_view cluster_secret, Time now);

  const Cluster& cluster() const { return scheduler_.cluster(); }
  const Totals& totals() const { return totals_; }
  const Tickets& tickets() const { return tickets_; }
  const UserQuotas& quotas() const { return quotas_; }
  SecretsTable& secrets() { return secrets_; }
  JobKeys& keys() { return keys_; }
  // An error while the store refuses writes.
  const absl::Status& store_status() const { return writes_.store_status(); }

  // These two are for the threads that serve job files. They are thread-safe,
  // and may outlive the tracker.
  std::shared_ptr<const SessionTable> sessions() const { return sessions_; }
  std::shared_ptr<JobFileCache> job_files() const { return job_files_; }

  // The event loop.

  void BeginIteration(Time now);
  // Schedules, and answers the calls that are ready. Returns when the next
  // iteration is due if no call comes first.
  Time EndIteration();
  WriteUrgency write_urgency() const;
  // Null if there is nothing to write now. A batch that failed comes again.
  std::shared_ptr<const WriteBatch> TakeWrite();
  void OnWritten(const absl::Status& status);
  // Jobs that have left the scheduler, for the owner to free on another thread.
  std::vector<std::unique_ptr<JobInProgress>> TakeRetiredJobs() {
    return std::exchange(retired_, {});
  }
  // Answers every parked heartbeat now.
  void ReleaseHeartbeats() { heartbeats_.AnswerDue(kNever); }
  // Tells every waiting caller to try again.
  void DropCalls();

  // Clients' changes. Each is answered once it is stored. While the store
  // fails, they are refused with the reason.

  // The job's files must be stored already. kAlreadyExists if another job has
  // its key.
  void AddJob(std::unique_ptr<JobInProgress> job, const Limits& limits,
              Reply<Done> reply, v1::JobSecrets secrets = {});
  // These two are kNotFound for a job that is not in the scheduler.
  void KillJob(const JobId& id, Reply<Done> reply);
  void SetPriority(const JobId& id, Priority priority, Reply<Done> reply);
  void SetDrained(const std::string& host, bool drained,
                  Reply<v1::SetHostDrainedResponse> reply);
  void RetireHost(const std::string& host, Reply<v1::RetireHostResponse> reply);
  // Changes nothing, but waits for all earlier changes.
  void AwaitStored(Reply<Done> reply);

  // Clients' other calls.

  JobId NewJobId() { return {tracker_start_, ++last_job_number_}; }
  // What a retry of the job would start from.
  NextRun NextRunOf(const JobId& id) const {
    return {cluster().epoch(), cluster().KeepsMapOutputOf(id)};
  }
  // Replies when the job has left the scheduler, or after `wait`.
  void AwaitJobEnd(const JobId& id, Duration wait, Reply<Done> reply);
  // Asks the worker that ran an attempt for a piece of its log. See
  // LogProxy::ChunkReply.
  void FetchLog(const WorkerInfo& writer, v1::LogRequest request,
                LogProxy::ChunkReply reply);
  void Reconfigure(SchedulerConfig config);
  // Ends the sessions of a credential that has been revoked.
  void RemoveWorkersOf(const std::string& credential);

  // Workers' calls.

  // `trying_for` is how long the worker has been trying to register. Without
  // it, the worker replaces any other with its ID at once.
  void Register(WorkerInfo info, std::optional<Duration> trying_for,
                Reply<v1::RegisterResponse> reply);
  // The caller has checked the reports' tickets.
  void Heartbeat(WorkerCall call, Reply<v1::HeartbeatResponse> reply);
  // The worker that sent that heartbeat has disconnected.
  void HangUp(SessionId session, int64_t sequence);
  void ListMapOutputs(ReduceCall call, Reply<v1::ListMapOutputsResponse> reply);
  // For these two, the caller has checked whose session it is. See Scheduler.
  absl::StatusOr<const JobInProgress*> FindPlanningJob(
      SessionId session, const AttemptId& attempt) const {
    return scheduler_.FindPlanningJob(session, attempt);
  }
  // The files of `planned` must be stored already.
  void TakePlan(SessionId session, const AttemptId& attempt,
                std::unique_ptr<JobInProgress> planned, const Limits& limits,
                Reply<Done> reply);

 private:
  // Calls `change` unless the store is failing, and replies once its effect is
  // stored.
  void Change(absl::FunctionRef<absl::Status()> change, Reply<Done> reply);
  void OnJobAdded(const JobInProgress& job);
  void OnJobRetired(const JobInProgress& job);
  absl::Status AddWorker(WorkerInfo info);
  // Null if the session is over, or is another credential's.
  const Worker* FindWorker(SessionId session,
                           const std::string& credential) const;
  void StoreLogTails(const Worker& worker, WorkerCall& call);

  Scheduler scheduler_;
  const int64_t tracker_start_;
  int32_t last_job_number_ = 0;
  UserQuotas quotas_;
  JobKeys keys_;
  Totals totals_;
  const std::shared_ptr<SessionTable> sessions_ =
      std::make_shared<SessionTable>();
  const std::shared_ptr<JobFileCache> job_files_ =
      std::make_shared<JobFileCache>();
  const Tickets tickets_;
  SecretsTable secrets_;
  const LaunchFinisher launches_{tickets_, secrets_, *job_files_};

  LogProxy logs_;
  ParkedHeartbeats heartbeats_{scheduler_, launches_, logs_};
  JobWaiters job_waiters_;
  ReduceCalls reduce_calls_{scheduler_};
  WriteBatcher writes_{secrets_};
  std::vector<std::unique_ptr<JobInProgress>> retired_;
};

}  // namespace jobtracker

#endif  // SERVER_CORE_TRACKER_H_
