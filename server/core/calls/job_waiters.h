#ifndef SERVER_CORE_CALLS_JOB_WAITERS_H_
#define SERVER_CORE_CALLS_JOB_WAITERS_H_

#include <cstdint>
#include <utility>

#include "base/time.h"
#include "server/core/calls/waiting_calls.h"
#include "server/core/reply.h"
#include "splitmeta/ids.h"

namespace jobtracker {

// The calls of clients that wait for a job to end. Each gets the same reply
// whether the job ended or the deadline passed.
class JobWaiters {
 public:
  void Add(const JobId& job, Time deadline, Reply<Done> reply) {
    waiting_.Add({job, ++last_number_}, deadline, std::move(reply));
  }

  void OnJobEnded(const JobId& job) {
    const auto& calls = waiting_.entries();
    for (auto next = calls.lower_bound({job, 0});
         next != calls.end() && next->first.first == job;) {
      waiting_.Take((next++)->first)->Send(Done());
    }
  }

  // Answers the calls whose deadline has passed. Returns the next deadline.
  Time AnswerDue(Time now) {
    waiting_.Expire(now,
                    [](const auto&, Reply<Done> reply) { reply.Send(Done()); });
    return waiting_.next_deadline();
  }

  void DropCalls() { waiting_ = {}; }

 private:
  // The number tells apart callers that wait for the same job.
  WaitingCalls<std::pair<JobId, int64_t>, Reply<Done>> waiting_;
  int64_t last_number_ = 0;
};

}  // namespace jobtracker

#endif  // SERVER_CORE_CALLS_JOB_WAITERS_H_
