#ifndef SERVER_CORE_TRACKER_H_
#define SERVER_CORE_TRACKER_H_

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "jobtracker/v1/worker_service.pb.h"
#include "scheduler/scheduler.h"
#include "server/convert/worker_messages.h"
#include "server/core/reduce_calls.h"
#include "server/core/reply.h"
#include "server/core/waiting_calls.h"
#include "server/limits.h"
#include "server/store/recovery.h"
#include "server/store/store.h"

namespace jobtracker {

// The tracker's side of the protocol, around the scheduler: which calls wait,
// for what, and what must be stored before they are answered. Like the
// scheduler it has no thread, clock or I/O, so the daemon and the fault
// simulation run the same code.
//
// Its owner repeats: BeginTurn; any calls; EndTurn; and whenever no write is
// under way, TakeWrite, answered in a later turn by OnWritten.
class Tracker {
 public:
  // What has ended since this tracker began to lead.
  struct Totals {
    std::map<JobState, int64_t> jobs;
    std::map<std::pair<TaskType, AttemptState>, int64_t> attempts;
    std::map<Locality, int64_t> succeeded_maps;
  };

  Tracker(SchedulerConfig config, RecoveredState state, Time now);

  Scheduler& scheduler() { return scheduler_; }
  const Cluster& cluster() const { return scheduler_.cluster(); }
  const Totals& totals() const { return totals_; }

  void BeginTurn(Time now);
  // Schedules, and answers the calls that can be. Returns when the next turn is
  // due if no call comes first.
  Time EndTurn();

  // Null if there is nothing to write now. A batch that failed comes again.
  std::shared_ptr<const WriteBatch> TakeWrite();
  void OnWritten(const absl::Status& status);
  // Whether a caller, a job or a commit is held up until the next write. Mere
  // results are not: their workers keep them meanwhile.
  bool IsWriteAwaited() const {
    return !awaiting_store_.empty() || !cluster().gated_jobs.empty() ||
           !cluster().gated_workers.empty();
  }
  // An error while the store refuses writes.
  const absl::Status& store_status() const { return store_status_; }

  // Makes a change, and replies once it is stored. While the store fails, the
  // change is refused with the reason.
  void Change(absl::FunctionRef<absl::Status()> change, Reply<Done> reply);

  JobId NewJobId() { return {tracker_start_, ++last_job_number_}; }
  // Whether the user may have one more job, of this many tasks.
  absl::Status CheckLoad(const std::string& user, int64_t tasks,
                         const Limits& limits) const;
  // The job's files must be stored.
  void AddJob(std::unique_ptr<JobInProgress> job, const Limits& limits,
              Reply<Done> reply);
  // Replies when the job has left the scheduler, or after `wait`.
  void AwaitJobEnd(const JobId& id, Duration wait, Reply<Done> reply);

  // `trying_for` is how long the worker has been asking. A worker that does not
  // say so replaces any other with its ID at once; see
  // scheduler/cluster/twins.h.
  void Register(WorkerInfo info, std::optional<Duration> trying_for,
                Reply<v1::RegisterResponse> reply);
  void Heartbeat(WorkerCall call, Reply<v1::HeartbeatResponse> reply);
  void ListMapOutputs(ReduceCall call, Reply<v1::ListMapOutputsResponse> reply);
  // Whether that session is this credential's, and holds an attempt of the job.
  absl::Status CheckRuns(SessionId session, const std::string& credential,
                         const JobId& job) const;
  void DismissWorkersOf(const std::string& credential);
  // The caller of that heartbeat is gone.
  void HangUp(SessionId session, int64_t sequence);
  // Answers the parked heartbeats that are due by then: by default, all.
  void ReleaseHeartbeats(Time due = kNever);

  // Tells every waiting caller to try again.
  void DropCalls();

  // Asks a worker for a piece of a log. Replies with nothing if the worker is
  // gone, does not have it, or does not answer.
  void FetchLog(const WorkerInfo& writer, v1::LogRequest request,
                Reply<std::optional<v1::LogChunk>> reply);

  // Jobs that have left the scheduler, for the owner to free elsewhere.
  std::vector<std::unique_ptr<JobInProgress>> TakeRetiredJobs() {
    return std::exchange(retired_, {});
  }

 private:
  struct ParkedHeartbeat {
    int64_t sequence;
    Reply<v1::HeartbeatResponse> reply;
    std::vector<JobId> held_jobs;
  };
  struct LogFetch {
    SessionId session;
    v1::LogRequest request;
    Reply<std::optional<v1::LogChunk>> reply;
    // It wakes the worker once. After that it rides along with other orders.
    bool asked = false;
  };

  struct Load {
    int64_t jobs = 0;
    int64_t tasks = 0;
  };

  // Null if the session is over, or is another credential's.
  const Worker* FindWorker(SessionId session,
                           const std::string& credential) const;
  // `sign` is 1 for a job that comes and -1 for one that goes.
  void CountLoad(const JobInProgress& job, int sign);
  void CountEnds(const Changes& changes);
  Duration ParkingTime(const Worker& worker) const;
  void KeepLogTails(SessionId session, WorkerCall& call);
  void TakeLogAnswers(SessionId session, WorkerCall& call);
  void AnswerIfUrgent(SessionId session);
  void Answer(SessionId session, const Orders& orders, ParkedHeartbeat call);

  Scheduler scheduler_;
  Totals totals_;
  const int64_t tracker_start_;
  int32_t last_job_number_ = 0;
  std::map<std::string, Load> load_of_user_;

  WaitingCalls<SessionId, ParkedHeartbeat> heartbeats_;
  // The number tells apart callers that wait for the same job.
  WaitingCalls<std::pair<JobId, int64_t>, Reply<Done>> job_waiters_;
  WaitingCalls<int64_t, LogFetch> log_fetches_;
  ReduceCalls reduce_calls_{scheduler_};
  int64_t last_call_number_ = 0;
  std::deque<std::pair<Batch, Reply<Done>>> awaiting_store_;

  // These go with the scheduler's next changes.
  std::vector<JobId> finished_uploads_;
  std::map<AttemptId, std::string> log_tails_;
  // The write that is under way or has failed.
  std::shared_ptr<const WriteBatch> write_;
  Batch write_batch_ = 0;
  std::optional<Time> write_again_at_;
  absl::Status store_status_;

  std::vector<std::unique_ptr<JobInProgress>> retired_;
};

}  // namespace jobtracker

#endif  // SERVER_CORE_TRACKER_H_
