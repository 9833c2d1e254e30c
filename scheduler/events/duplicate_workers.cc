#include "scheduler/events/duplicate_workers.h"

#include <algorithm>

namespace jobtracker {
namespace {

// Replacing a worker passes its grants on. A Java commit may go on until the
// worker has expired, so its successor has to wait for that.
absl::Status CheckHasNoLease(const Worker& holder) {
  const bool has_lease =
      std::ranges::any_of(holder.attempts(), [](const HeldAttempt& held) {
        return !held.is_orphan() && held.stage->job().HoldsLease(*held.attempt);
      });
  if (!has_lease) return absl::OkStatus();
  return absl::UnavailableError(
      "the last worker with this ID was in a Java commit, so the tracker waits "
      "for it to expire");
}

}  // namespace

absl::Status CheckIsNoDuplicate(Cluster& cluster, const WorkerInfo& newcomer,
                                Duration trying_for) {
  // A holder that stays silent for this long is taken for the newcomer's own
  // earlier process. If it is alive after all, it is the one that is refused
  // when it is back.
  constexpr Duration kTimeToAnswer = std::chrono::seconds(2);
  // A last heartbeat of an earlier process may still have been on its way.
  constexpr Duration kTimeInTransit = std::chrono::milliseconds(200);

  WorkerRegistry& workers = cluster.workers();
  const Worker* holder = workers.FindById(newcomer.worker_id);
  if (holder == nullptr) return absl::OkStatus();
  if (!holder->reachable() ||
      holder->info().shuffle.authority == newcomer.shuffle.authority) {
    return CheckHasNoLease(*holder);
  }
  if (holder->last_heard() > cluster.now() - trying_for + kTimeInTransit) {
    return absl::AlreadyExistsError("another live worker has this worker's ID");
  }
  if (trying_for >= kTimeToAnswer) return CheckHasNoLease(*holder);
  workers.Ping(*holder);
  return absl::UnavailableError(
      "the tracker is asking whether the last worker with this ID is alive");
}

}  // namespace jobtracker
