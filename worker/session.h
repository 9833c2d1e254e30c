#ifndef WORKER_SESSION_H_
#define WORKER_SESSION_H_

#include <cstdint>
#include <deque>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "base/time.h"
#include "jobtracker/v1/worker_service.pb.h"

namespace jobtracker {

// Carries out the tracker's orders. No call may block: an attempt reports its
// state later, to WorkerSession::OnProgress.
class Executor {
 public:
  virtual ~Executor() = default;

  virtual void Start(const v1::Launch& launch) = 0;
  virtual void Commit(const v1::Commit& commit) = 0;
  // The attempt must then report a final state, even from COMMIT_PENDING.
  virtual void Stop(const std::string& attempt_id) = 0;
  // Fills in a running attempt's progress.
  virtual void Describe(v1::AttemptReport& report) = 0;
};

// The worker's side of the protocol, for one session: what it holds, what to
// report, and which answers to obey. It has no thread, clock or I/O, so the
// worker and the fault simulation run the same code.
class WorkerSession {
 public:
  WorkerSession(uint64_t id, int map_slots, Executor& executor)
      : id_(id), executor_(executor), free_map_slots_(map_slots) {}

  // Builds the next heartbeat. Only its answer may be obeyed from now on. It is
  // a few MiB at most: status lines are truncated, and results that do not fit
  // wait for a later one.
  v1::HeartbeatRequest NextRequest();
  bool IsLatest(int64_t sequence) const { return sequence == sequence_; }
  void Obey(const v1::HeartbeatResponse& response);

  // An attempt has reached a final state, or COMMIT_PENDING. In that case the
  // report has the resources that it keeps.
  void OnProgress(v1::AttemptReport report);

  void StopAll();

  // Gives back the launches ahead, if one has waited too long for a slot. Call
  // it before NextRequest. Returns when that will next be so.
  Time GiveBackOverdue(Time now);
  // How many launches are waiting for a slot.
  size_t launches_ahead() const { return ahead_.size(); }

  uint64_t id() const { return id_; }
  bool is_empty() const { return attempts_.empty(); }
  // The IDs of the attempts that are RUNNING.
  std::vector<std::string> Running() const;
  // Whether some attempt has not ended.
  bool IsBusy() const;
  // Whether some result will be sent only after others are acknowledged.
  bool HasWaitingResults() const { return !waiting_.empty(); }

 private:
  struct WaitingLaunch {
    const std::string& id() const { return launch.attempt_id(); }

    v1::Launch launch;
    // Set by the first GiveBackOverdue that sees it.
    Time due = kNever;
  };

  void Start(const v1::Launch& launch);
  void StartLaunchesAhead();
  // Ends the attempt as killed, if it is a launch ahead that is still waiting.
  bool GiveBack(const std::string& attempt_id, const char* why);
  void NoteResult(v1::AttemptReport result);
  void Stop(v1::AttemptReport& attempt);
  void AdmitResults();
  bool AwaitsSlot(const std::string& attempt_id) const;
  bool HasEnded(const v1::AttemptReport& attempt) const;
  v1::AttemptReport* Find(const std::string& attempt_id);

  const uint64_t id_;
  Executor& executor_;
  int64_t sequence_ = 0;
  int epoch_ = 0;
  // Each attempt's entry in the next heartbeat.
  std::map<std::string, v1::AttemptReport> attempts_;
  // Those of them that wait for a slot, oldest first.
  std::deque<WaitingLaunch> ahead_;
  // The slots that each running map holds.
  std::map<std::string, int> slots_of_map_;
  int free_map_slots_;
  // The total size of the final reports in `attempts_`.
  size_t result_bytes_ = 0;
  // Results for which there is no room yet, oldest first, and their IDs. The
  // tracker gives up an attempt that is left out, so these are reported as they
  // were before they ended.
  std::deque<v1::AttemptReport> waiting_;
  std::set<std::string> waiting_ids_;
};

}  // namespace jobtracker

#endif  // WORKER_SESSION_H_
