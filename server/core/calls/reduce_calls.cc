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
  const auto held =
      std::ranges::find(worker.attempts, call.reduce, &HeldAttempt::id);
  if (held == worker.attempts.end() || held->job == nullptr) {
    // The reduce should try again: either a restarted tracker has not yet heard
    // of it, or it is no longer needed and is about to be killed.
    reply.Send(absl::UnavailableError(ToString(call.reduce) +
                                      " is not running on this worker"));
    return;
  }
  const JobInProgress& job = *held->job;
  for (auto& [map, reason] : call.failures) {
    scheduler_.OnFetchFailure(
        job.id(), map,
        absl::StrCat("a reduce on ", worker.info->host, " says: ", reason));
  }
  for (auto& [map, reason] : call.out_of_reach) {
    scheduler_.OnOutOfReach(
        call.reduce, map,
        absl::StrCat("a reduce on ", worker.info->host, " says: ", reason));
  }

  const Cluster& cluster = scheduler_.cluster();
  const size_t known = job.finished_maps().size();
  Waiting waiting = {
      call.epoch == cluster.epoch ? std::min(call.cursor, known) : 0,
      std::move(reply)};
  const size_t behind = known - waiting.cursor;
  const bool is_urgent =
      behind >= kMapOutputsPerPage || (behind > 0 && job.MapsAreFinished());
  if (is_urgent && cluster.IsStored(job.scheduling().gate)) {
    Answer(call.reduce, std::move(waiting));
    return;
  }
  waiting_.Take(call.reduce);
  waiting_.Add(call.reduce, cluster.now + std::min(call.wait, kLongestWait),
               std::move(waiting));
}

Time ReduceCalls::AnswerDue() {
  for (const JobId& job : scheduler_.TakeJobsWithNews()) {
    const auto& calls = waiting_.entries();
    for (auto next = calls.lower_bound({{job}});
         next != calls.end() && next->first.task.job == job;) {
      const AttemptId reduce = (next++)->first;
      Answer(reduce, *waiting_.Take(reduce));
    }
  }
  waiting_.Expire(scheduler_.cluster().now,
                  std::bind_front(&ReduceCalls::Answer, this));
  return waiting_.next_deadline();
}

void ReduceCalls::Answer(const AttemptId& reduce, Waiting call) {
  if (scheduler_.cluster().FindJob(reduce.task.job) == nullptr) {
    call.reply.Send(absl::UnavailableError("the job has ended"));
    return;
  }
  v1::ListMapOutputsResponse response =
      ToProto(scheduler_.ListMapOutputs(reduce.task.job, call.cursor));
  response.set_epoch(scheduler_.cluster().epoch);
  call.reply.Send(std::move(response));
}

}  // namespace jobtracker
