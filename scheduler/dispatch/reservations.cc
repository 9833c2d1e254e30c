#include "scheduler/dispatch/reservations.h"

#include <algorithm>
#include <cstddef>
#include <utility>

#include "scheduler/cluster/eligibility.h"

namespace jobtracker {
namespace {

// Where tasks have to wait, few workers have room, so this is mostly all.
constexpr size_t kWorkersTriedForReservation = 64;

// Whether the rival's task would keep the waiting one from the worker.
bool StandsInWay(const Worker& worker, const Resources& waiting,
                 const Resources& rival) {
  if (rival.Overlaps(waiting.MinusOrZero(worker.available()))) return true;
  // Tasks of one kind could take each slot that comes free, and those of
  // another the memory. That cannot go on if one attempt will free both.
  const Resources lack = waiting.MinusOrZero(worker.available() - rival);
  return rival.Overlaps(lack) &&
         std::ranges::none_of(worker.attempts(), [&](const HeldAttempt& held) {
           return held.resources.Covers(lack);
         });
}

bool IsContested(const Worker& worker, const ScheduledStage& waiting,
                 const ScheduledStage& rival) {
  return worker.reserved_for() == nullptr &&
         worker.available()[waiting.slot()] > 0 &&
         IsEligible(worker, waiting) && Fits(worker, rival) &&
         StandsInWay(worker, waiting.need(), rival.need()) &&
         HasTaskFor(worker, waiting);
}

}  // namespace

bool ReserveAgainst(Cluster& cluster, ScheduledStage& waiting,
                    const ScheduledStage& rival) {
  const FairShare& share = waiting.share();
  if (share.pending_tasks() <= share.reserved_tasks() ||
      !waiting.need().Overlaps(rival.need()) ||
      !waiting.queue().HasRoomFor(waiting.need()) ||
      !Queues::IsOwedRoom(share, rival.share())) {
    return false;
  }
  // A worker on the stage's data is best, and then the one with the most room.
  const auto merit = [&waiting](const Worker& worker) {
    return std::pair(waiting.pending().On(worker.host()) != nullptr,
                     worker.available().TimesCovering(waiting.need()));
  };
  const WorkerSet& free = rival.free_workers();
  const size_t count = std::min(free.size(), kWorkersTriedForReservation);
  const size_t first = count < free.size() ? cluster.round() * count : 0;
  const Worker* best = nullptr;
  for (size_t i = first; i < first + count; ++i) {
    const Worker& worker = free.At(i);
    if (IsContested(worker, waiting, rival) &&
        (best == nullptr || merit(worker) > merit(*best))) {
      best = &worker;
    }
  }
  if (best != nullptr) cluster.Reserve(*best, &waiting);
  return best != nullptr;
}

bool IsReservationWanted(const Cluster& cluster, const Worker& worker) {
  const ScheduledStage& stage = *worker.reserved_for();
  const bool must_yield =
      !stage.queue().is_starved() &&
      std::ranges::any_of(cluster.queues().all(), &Queue::is_starved);
  return worker.accepting() && !must_yield && HasTaskFor(worker, stage) &&
         stage.share().pending_tasks() >= stage.share().reserved_tasks();
}

}  // namespace jobtracker
