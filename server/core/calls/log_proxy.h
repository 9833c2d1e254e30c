#ifndef SERVER_CORE_CALLS_LOG_PROXY_H_
#define SERVER_CORE_CALLS_LOG_PROXY_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "base/time.h"
#include "jobtracker/v1/worker_service.pb.h"
#include "scheduler/types.h"
#include "server/core/calls/waiting_calls.h"
#include "server/core/reply.h"

namespace jobtracker {

// Relays clients' requests for logs to the workers that have them. The tracker
// never dials a worker, so a request goes out in the answer to a heartbeat, and
// the log comes back in a later heartbeat.
class LogProxy {
 public:
  // Empty if the worker does not have the log. kNotFound if the worker "is
  // gone", and kDeadlineExceeded if it "does not answer", with those words.
  using ChunkReply = Reply<std::optional<v1::LogChunk>>;

  void Add(SessionId session, v1::LogRequest request, Time now,
           ChunkReply reply);

  // Whether there is a request that the worker has never been sent.
  bool HasNewRequestFor(SessionId session) const;
  // Adds all of the worker's unanswered requests, since an earlier response may
  // have been lost.
  void AddRequestsTo(SessionId session, v1::HeartbeatResponse& response);
  void OnAnswers(SessionId session, std::vector<v1::LogAnswer> answers);

  // Gives up on the requests that have timed out. Returns the next deadline.
  Time AnswerDue(Time now);
  void DropCalls() { fetches_ = {}; }

 private:
  struct Fetch {
    SessionId session;
    v1::LogRequest request;
    ChunkReply reply;
    bool was_sent = false;
  };

  // By request ID.
  WaitingCalls<int64_t, Fetch> fetches_;
  int64_t last_request_id_ = 0;
};

}  // namespace jobtracker

#endif  // SERVER_CORE_CALLS_LOG_PROXY_H_
