#include "scheduler/dispatch/launch_ahead.h"

#include <algorithm>
#include <optional>

#include "scheduler/cluster/eligibility.h"

namespace jobtracker {
namespace {

// A map that takes longer than this is not short.
constexpr Duration kShortTime = std::chrono::milliseconds(40);
// For each slot, maps may wait that take that long together, and at most so
// many.
constexpr double kMostMapsAhead = 16;
// Nor more than this share of the pending maps for each slot, so that the job's
// last maps go to whichever slots are free.
constexpr double kMostShareOfBacklog = 0.25;
// Fewer finished maps do not show that the rest are short.
constexpr int64_t kFinishedMapsNeeded = 16;

// A slot for which maps wait never comes free. So nothing else may want one: no
// other stage, and no retry.
bool IsAloneInLine(const Cluster& cluster, const ScheduledStage& stage) {
  return stage.share().pending_tasks() > 0 &&
         stage.pending().runnable_anywhere().empty() &&
         stage.share().pending()[Resource::kMapSlots] ==
             cluster.queues().Total(&QueueUsage::pending)[Resource::kMapSlots];
}

// Maps that wait count as running, which could hide that their queue is below
// its minimum share, and should take slots from others.
bool MayNeedToPreempt(const Cluster& cluster, const Queue& queue) {
  return queue.settings().preempt_after &&
         queue.usage().running[Resource::kMapSlots] <
             cluster.queues().Total(&QueueUsage::running)[Resource::kMapSlots];
}

// Of the longest pending map.
Duration ExpectedTime(const Cluster& cluster, const ScheduledStage& stage) {
  const std::span<const TaskIndex> longest = stage.pending().Longest(1);
  return cluster.ForecastFor(stage).Expected(
      stage.task(longest.empty() ? 0 : longest.front()).length());
}

// The worker's map slots, without those that long attempts hold.
int64_t QuickSlots(const Worker& worker, Time now) {
  int64_t slots = worker.capacity()[Resource::kMapSlots];
  for (const HeldAttempt& held : worker.attempts()) {
    if (held.is_orphan() || now - held.attempt->start > kShortTime) {
      slots -= held.resources[Resource::kMapSlots];
    }
  }
  return slots;
}

struct Candidate {
  TaskIndex map;
  PlacementReason reason;
  // How many such maps are pending for each slot that could run them.
  double backlog;
};

// Only a map that loses no locality on the worker.
std::optional<Candidate> NextFor(const Worker& worker,
                                 const ScheduledStage& stage,
                                 const Placer& placer) {
  if (const HostTasks* local = stage.pending().On(worker.host())) {
    return Candidate{stage.pending().Next(*local), PlacementReason::kDataHere,
                     placer.Backlog(stage, *local)};
  }
  const std::optional<TaskIndex> map = stage.pending().NextUnlocated();
  if (!map || !stage.pending().hosts().empty()) return std::nullopt;
  const int64_t slots =
      placer.cluster().workers().capacity()[Resource::kMapSlots];
  return Candidate{
      *map, PlacementReason::kNoLocations,
      stage.stage().Count(TaskState::kPending) / static_cast<double>(slots)};
}

void LaunchAheadOn(const Worker& worker, ScheduledStage& stage,
                   Placer& placer) {
  Cluster& cluster = placer.cluster();
  // Memory and units are handed out only when they are free.
  if (stage.need().has_shared() ||
      stage.costs().own().attempts < kFinishedMapsNeeded ||
      !IsEligible(worker, stage) || worker.reserved_for() != nullptr ||
      Fits(worker, stage) || !IsAloneInLine(cluster, stage) ||
      MayNeedToPreempt(cluster, stage.queue())) {
    return;
  }
  const Duration expected = ExpectedTime(cluster, stage);
  if (expected > kShortTime) return;
  const double most_for_slot =
      std::min(kMostMapsAhead, ToSeconds(kShortTime) / ToSeconds(expected));
  const auto slots = static_cast<double>(QuickSlots(worker, cluster.now()));
  while (stage.share().pending_tasks() > 0 &&
         stage.queue().HasRoomFor(stage.need()) && !worker.is_backlogged()) {
    const std::optional<Candidate> next = NextFor(worker, stage, placer);
    if (!next) return;
    const Resources waiting =
        (worker.used() + stage.need()).MinusOrZero(worker.capacity());
    if (static_cast<double>(waiting[Resource::kMapSlots]) >
        slots * std::min(most_for_slot, next->backlog * kMostShareOfBacklog)) {
      return;
    }
    cluster.Launch(stage, next->map, worker, next->reason, /*is_ahead=*/true);
  }
}

}  // namespace

void LaunchAhead(Placer& placer) {
  Cluster& cluster = placer.cluster();
  for (const auto& [session, id] : cluster.TakeWorkersThatFinishedMaps()) {
    const Worker* worker = cluster.workers().Find(session);
    ScheduledJob* job = cluster.FindScheduledJob(id);
    if (worker != nullptr && job != nullptr) {
      LaunchAheadOn(*worker, job->stage(StageKind::kMap), placer);
    }
  }
}

}  // namespace jobtracker
