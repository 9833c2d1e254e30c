#ifndef SERVER_CORE_CALLS_PARKED_HEARTBEATS_H_
#define SERVER_CORE_CALLS_PARKED_HEARTBEATS_H_

#include <chrono>
#include <cstdint>
#include <vector>

#include "jobtracker/v1/worker_service.pb.h"
#include "scheduler/scheduler.h"
#include "server/core/calls/log_proxy.h"
#include "server/core/calls/waiting_calls.h"
#include "server/core/launch_finisher.h"
#include "server/core/reply.h"

namespace jobtracker {

// The heartbeats that have not been answered yet, at most one for each session.
// A heartbeat is a long poll: it stays parked until there is something that its
// worker must hear at once, or until its time is up.
class ParkedHeartbeats {
 public:
  static constexpr Duration kLongestWait = std::chrono::seconds(10);

  struct Call {
    int64_t sequence;
    Reply<v1::HeartbeatResponse> reply;
    // HeartbeatRequest.held_jobs.
    std::vector<JobId> held_jobs;
  };

  ParkedHeartbeats(const Scheduler& scheduler, const LaunchFinisher& launches,
                   LogProxy& logs)
      : scheduler_(scheduler), launches_(launches), logs_(logs) {}

  // The worker must have no other call parked.
  void Park(const Worker& worker, Call call);

  // Answers the session's call, if it has one, and if the worker has urgent
  // orders, a new request for a log, or map output to drop from a full disk.
  void AnswerIfUrgent(SessionId session);
  // Answers the calls whose time is up by `time`. Returns the next deadline.
  Time AnswerDue(Time time);
  // Ends the session's call, if it has one, with `result` in place of orders.
  void EndCall(SessionId session, absl::StatusOr<v1::HeartbeatResponse> result);

  // Drops this call, and returns whether it was still parked.
  bool Cancel(SessionId session, int64_t sequence);
  void DropCalls() { parked_ = {}; }

 private:
  // Whether the worker has a problem, and keeps map output only for a retry.
  bool MustFreeDisk(SessionId session, const Call& call) const;
  Duration WaitFor(const Worker& worker) const;
  void Answer(SessionId session, const Orders& orders, Call call);

  const Scheduler& scheduler_;
  const LaunchFinisher& launches_;
  LogProxy& logs_;
  WaitingCalls<SessionId, Call> parked_;
};

}  // namespace jobtracker

#endif  // SERVER_CORE_CALLS_PARKED_HEARTBEATS_H_
