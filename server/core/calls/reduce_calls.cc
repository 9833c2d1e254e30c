#include "server/core/calls/reduce_calls.h"

#include <algorithm>
#include <chrono>
#include <functional>
#include <utility>

#include "absl/strings/str_cat.h"

namespace jobtracker {

void ReduceCalls::Add(const Worker& worker, ReduceCall call,
                      Reply<v1::ListMapOutputsResponse> reply) {
  constexpr Duration kLongestWait = std::chrono::seconds(10);
  const HeldAttempt* held = worker.FindAttempt(call.reduce);
  if (held == nullptr || held->is_orphan()) {
    // The reduce should try again: either a restarted tracker has not yet heard
    // of it, or it is no longer needed and is about to be killed.
    reply.Send(absl::UnavailableError(ToString(call.reduce) +
                                      " is not running on this worker"));
    return;
  }
  const ScheduledJob& job = held->stage->owner();
  for (FetchFailure& failure : call.failures) {
    failure.why = absl::StrCat("a reduce on ", worker.info().host,
                               " says: ", failure.why);
    scheduler_.OnFetchFailure(job.job().id(), failure);
  }

  const Stage& maps = job.job().maps();
  const Cluster& cluster = scheduler_.cluster();
  const size_t known = maps.finished_tasks().size();
  Waiting waiting = {
      call.epoch == cluster.epoch() ? std::min(call.cursor, known) : 0,
      std::move(reply)};
  const size_t behind = known - waiting.cursor;
  const bool is_urgent =
      behind >= kMapOutputsPerPage || (behind > 0 && maps.unfinished() == 0);
  if (is_urgent && cluster.IsStored(job)) {
    Answer(call.reduce, std::move(waiting));
    return;
  }
  waiting_.Take(call.reduce);
  waiting_.Add(call.reduce, cluster.now() + std::min(call.wait, kLongestWait),
               std::move(waiting));
}

Time ReduceCalls::AnswerDue() {
  for (const JobId& job : scheduler_.TakeJobsWithMapsFinished()) {
    const auto& calls = waiting_.entries();
    for (auto next = calls.lower_bound({{job}});
         next != calls.end() && next->first.task.job == job;) {
      const AttemptId reduce = (next++)->first;
      Answer(reduce, *waiting_.Take(reduce));
    }
  }
  waiting_.Expire(scheduler_.cluster().now(),
                  std::bind_front(&ReduceCalls::Answer, this));
  return waiting_.next_deadline();
}

void ReduceCalls::Answer(const AttemptId& reduce, Waiting call) {
  const std::optional<MapOutputPage> page =
      scheduler_.ListMapOutputs(reduce.task.job, call.cursor);
  if (!page) {
    call.reply.Send(absl::UnavailableError("the job has ended"));
    return;
  }
  v1::ListMapOutputsResponse response = ToProto(*page);
  response.set_epoch(scheduler_.cluster().epoch());
  call.reply.Send(std::move(response));
}

}  // namespace jobtracker
