#ifndef SERVER_CORE_REDUCE_CALLS_H_
#define SERVER_CORE_REDUCE_CALLS_H_

#include "scheduler/scheduler.h"
#include "server/convert/worker_messages.h"
#include "server/core/reply.h"
#include "server/core/waiting_calls.h"

namespace jobtracker {

// The calls of reduces that wait for map output.
//
// To wake each reduce for each map would cost the tracker maps times reduces
// answers. So a call is kept until its time is up, unless that would hold up
// the job: when the last map has finished, or the reduce is far behind.
class ReduceCalls {
 public:
  explicit ReduceCalls(Scheduler& scheduler) : scheduler_(scheduler) {}

  // `worker` is the caller.
  void Take(const Worker& worker, ReduceCall call,
            Reply<v1::ListMapOutputsResponse> reply);

  // Answers those that are due. Returns when the next one is.
  Time AnswerDue();
  void Drop() { waiting_ = {}; }

 private:
  struct Waiting {
    size_t cursor;
    Reply<v1::ListMapOutputsResponse> reply;
  };

  void Answer(const AttemptId& reduce, Waiting call);

  Scheduler& scheduler_;
  WaitingCalls<AttemptId, Waiting> waiting_;
};

}  // namespace jobtracker

#endif  // SERVER_CORE_REDUCE_CALLS_H_
