#include "scheduler/events/orders.h"

namespace jobtracker {
namespace {

Orders::Commit GrantFor(const Cluster& cluster, const HeldAttempt& held) {
  const JobInProgress& job = held.stage->job();
  return {.id = held.id,
          .revoked = IsStep(held.stage->kind())
                         ? job.grants().UnsuccessfulSteps()
                         : RevokedGrants(*job.FindTask(held.id.task)),
          .job_commit_was_tried = job.CommitWasTried(),
          .lease = job.HoldsLease(*held.attempt)
                       ? cluster.config().worker_expiry
                       : Duration::zero()};
}

bool MustStop(const HeldAttempt& held) {
  return held.is_orphan() || held.timed_out ||
         (held.attempt->granted && !held.stage->job().Needs(held.id.task));
}

}  // namespace

Orders OrdersFor(const Cluster& cluster, SessionId session) {
  Orders orders;
  const Worker* worker = cluster.workers().Find(session);
  if (worker == nullptr) return orders;
  const ChangeLog& changes = cluster.changes();
  for (const HeldAttempt& held : worker->attempts()) {
    if (MustStop(held)) {
      if (held.reported != AttemptState::kStopping) {
        orders.kills.push_back(held.id);
      }
    } else if (!held.reported) {
      orders.launches.push_back({held.id, &held.stage->job(), held.is_ahead});
    } else if (held.reported == AttemptState::kCommitPending &&
               held.attempt->granted && changes.IsStored(held.grant_batch)) {
      orders.commits.push_back(GrantFor(cluster, held));
    }
  }
  for (const PendingAck& ack : worker->pending_acks()) {
    if (changes.IsStored(ack.batch)) orders.acknowledged.push_back(ack.id);
  }
  orders.urgent = !orders.launches.empty() || !orders.kills.empty() ||
                  !orders.commits.empty() || worker->is_pinged() ||
                  (worker->is_backlogged() && !orders.acknowledged.empty());
  return orders;
}

}  // namespace jobtracker
