#ifndef SERVER_CORE_CALLS_REDUCE_CALLS_H_
#define SERVER_CORE_CALLS_REDUCE_CALLS_H_

#include "scheduler/scheduler.h"
#include "server/convert/worker_messages.h"
#include "server/core/calls/waiting_calls.h"
#include "server/core/reply.h"

namespace jobtracker {

// The calls of reduces that wait for map output.
//
// Waking every reduce whenever a map finishes would take maps times reduces
// answers. So a call stays parked until its time is up, except when that would
// delay the job: the last map has finished, or the reduce is far behind.
class ReduceCalls {
 public:
  explicit ReduceCalls(Scheduler& scheduler) : scheduler_(scheduler) {}

  // `worker` is the caller.
  void Add(const Worker& worker, ReduceCall call,
           Reply<v1::ListMapOutputsResponse> reply);

  // Answers the calls that are due. Returns the next deadline.
  Time AnswerDue();
  void DropCalls() { waiting_ = {}; }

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

#endif  // SERVER_CORE_CALLS_REDUCE_CALLS_H_
