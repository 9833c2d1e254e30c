#include "server/core/calls/parked_heartbeats.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "server/convert/worker_messages.h"
#include "server/core/session_table.h"

namespace jobtracker {

void ParkedHeartbeats::Park(const Worker& worker, Call call) {
  parked_.Add(worker.session(), scheduler_.cluster().now() + WaitFor(worker),
              std::move(call));
}

void ParkedHeartbeats::AnswerIfUrgent(SessionId session) {
  const Call* call = parked_.Find(session);
  if (call == nullptr) return;
  const Orders orders = OrdersFor(scheduler_.cluster(), session);
  if (orders.urgent || logs_.HasNewRequestFor(session) ||
      MustFreeDisk(session, *call)) {
    Answer(session, orders, *parked_.Take(session));
  }
}

Time ParkedHeartbeats::AnswerDue(Time time) {
  parked_.Expire(time, [this](SessionId session, Call call) {
    Answer(session, OrdersFor(scheduler_.cluster(), session), std::move(call));
  });
  return parked_.next_deadline();
}

void ParkedHeartbeats::EndCall(SessionId session,
                               absl::StatusOr<v1::HeartbeatResponse> result) {
  if (std::optional<Call> call = parked_.Take(session)) {
    call->reply.Send(std::move(result));
  }
}

bool ParkedHeartbeats::Cancel(SessionId session, int64_t sequence) {
  const Call* call = parked_.Find(session);
  if (call == nullptr || call->sequence != sequence) return false;
  parked_.Take(session);
  return true;
}

// Its problem may come and go, and be gone each time that its call is due.
bool ParkedHeartbeats::MustFreeDisk(SessionId session, const Call& call) const {
  const Cluster& cluster = scheduler_.cluster();
  const Worker* worker = cluster.workers().Find(session);
  return worker != nullptr && !worker->health().problem.empty() &&
         std::ranges::any_of(call.held_jobs, [&cluster](const JobId& job) {
           return cluster.KeepsMapOutputOf(job);
         });
}

// A worker reports its progress each time its call returns, so a busy worker's
// call waits less than an idle one's. That wait grows with the cluster, to keep
// the rate of such heartbeats bounded.
Duration ParkedHeartbeats::WaitFor(const Worker& worker) const {
  const Cluster& cluster = scheduler_.cluster();
  const Duration longest =
      std::min(kLongestWait, cluster.config().worker_expiry / 3);
  if (worker.attempts().empty() && worker.pending_acks().empty())
    return longest;
  const Duration millisecond_per_worker(cluster.workers().all().size());
  return std::min(longest, std::max<Duration>(std::chrono::seconds(1),
                                              millisecond_per_worker));
}

void ParkedHeartbeats::Answer(SessionId session, const Orders& orders,
                              Call call) {
  const Cluster& cluster = scheduler_.cluster();
  const Worker* worker = cluster.workers().Find(session);
  if (worker == nullptr) {
    call.reply.Send(SessionIsOver());
    return;
  }
  v1::HeartbeatResponse response =
      ToProto(orders, [&](const JobId& job, v1::Launch& launch) {
        launches_.Finish(session, job, launch);
      });
  response.set_epoch(cluster.epoch());
  logs_.AddRequestsTo(session, response);
  // A worker with a problem may need the room on its disk.
  const bool may_keep = worker->health().problem.empty();
  for (const JobId& job : call.held_jobs) {
    if (cluster.FindJob(job) == nullptr &&
        !(may_keep && cluster.KeepsMapOutputOf(job))) {
      response.add_ended_jobs(ToString(job));
    }
  }
  call.reply.Send(std::move(response));
}

}  // namespace jobtracker
