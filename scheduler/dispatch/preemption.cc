#include "scheduler/dispatch/preemption.h"

#include <algorithm>
#include <functional>
#include <ranges>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "scheduler/cluster/eligibility.h"

namespace jobtracker {
namespace {

// Killed attempts get this long to free their resources before more are killed.
constexpr Duration kTimeToStop = std::chrono::seconds(5);

// Whether the attempt holds something that `stage` needs, and its queue stays
// at its minimum share without it.
bool CanBeSpared(const HeldAttempt& held, const ScheduledStage& stage) {
  if (held.is_orphan() || held.attempt->state != AttemptState::kRunning ||
      !held.resources.Overlaps(stage.need())) {
    return false;
  }
  const Queue& owner = held.stage->queue();
  const int64_t slots = held.resources[Resource::kMapSlots];
  return &owner != &stage.queue() &&
         (slots == 0 || owner.shortfall() + slots <= 0);
}

// What is free, or will be once the orphans have stopped.
Resources Vacant(const Worker& worker) {
  Resources live;
  for (const HeldAttempt& held : worker.attempts()) {
    if (!held.is_orphan()) live += held.resources;
  }
  return worker.capacity().MinusOrZero(live);
}

// How many of the stage's tasks that has room for.
int64_t RoomOn(const Worker& worker, const ScheduledStage& stage) {
  return Vacant(worker).CountFitting(stage.need());
}

Resources Spare(const Worker& worker, const ScheduledStage& stage) {
  Resources spare;
  for (const HeldAttempt& held : worker.attempts()) {
    if (CanBeSpared(held, stage)) spare += held.resources;
  }
  return spare;
}

// Kills the worker's newest spare attempts until one more task fits there, if
// there are enough of them.
void MakeRoomOn(const Worker& worker, ScheduledStage& stage, Cluster& cluster) {
  const Resources wanted = stage.need() * (RoomOn(worker, stage) + 1);
  Resources missing = wanted.MinusOrZero(Vacant(worker));
  if (!Spare(worker, stage).Covers(missing)) return;
  for (const HeldAttempt& held : worker.attempts() | std::views::reverse) {
    if (!held.resources.Overlaps(missing) || !CanBeSpared(held, stage))
      continue;
    missing = missing.MinusOrZero(held.resources);
    cluster.Preempt(*held.attempt,
                    absl::StrCat("preempted for queue ", stage.queue().name()));
  }
  // Maps and reduces wait in separate lines, so a reduce could otherwise take
  // back the memory that it has just lost.
  const ScheduledStage* other = worker.reserved_for();
  if (stage.need().has_shared() &&
      stage.share().pending_tasks() > stage.share().reserved_tasks() &&
      stage.queue().HasRoomFor(stage.need()) &&
      (other == nullptr || !other->queue().is_starved())) {
    cluster.Reserve(worker, &stage);
  }
}

// Frees room for tasks of the stage that take `slots` in all.
void MakeRoomFor(ScheduledStage& stage, int64_t slots, Cluster& cluster) {
  // Only whole tasks' worth of room on one worker is of use.
  const auto usable_slots = [&stage](const Worker& worker) {
    return RoomOn(worker, stage) * stage.stage().slots_per_task();
  };
  std::vector<std::pair<Time, const Worker*>> starts;
  for (const Worker* worker : cluster.workers().accepting()) {
    if (!IsEligible(*worker, stage) || !HasTaskFor(*worker, stage)) continue;
    slots -= usable_slots(*worker);
    for (const HeldAttempt& held : worker->attempts()) {
      if (CanBeSpared(held, stage)) {
        starts.emplace_back(held.attempt->start, worker);
      }
    }
  }
  // The newest attempts have the least work to lose.
  std::ranges::stable_sort(starts, std::greater<>(),
                           &std::pair<Time, const Worker*>::first);
  for (const auto& [start, worker] : starts) {
    if (slots <= 0) return;
    const int64_t before = usable_slots(*worker);
    MakeRoomOn(*worker, stage, cluster);
    slots -= usable_slots(*worker) - before;
  }
}

// Whether the stage has tasks waiting that its queue and some worker could
// hold.
bool CouldUseRoom(const Cluster& cluster, const ScheduledStage& stage) {
  const auto could_hold_one = [&stage](const Worker* worker) {
    if (!stage.is_pinned() && !stage.is_choosy()) {
      return IsCapable(*worker, stage);
    }
    // If the workers that it needs have nothing to spare, it must not stand in
    // the way of its queue's other stages.
    return IsEligible(*worker, stage) && HasTaskFor(*worker, stage) &&
           Spare(*worker, stage)
               .Covers(stage.need().MinusOrZero(Vacant(*worker)));
  };
  return stage.share().pending_tasks() > 0 &&
         stage.queue().CouldEverHold(stage.need()) &&
         std::ranges::any_of(cluster.workers().accepting(), could_hold_one);
}

// Makes up for the queue's shortfall, as far as its jobs' maps could use the
// room.
void PreemptFor(const Queue& queue, Cluster& cluster) {
  const int64_t shortfall = queue.shortfall();
  ScheduledStage* first = nullptr;
  int64_t waiting = 0;
  for (const auto& [id, job] : cluster.jobs()) {
    if (waiting >= shortfall) break;
    ScheduledStage& maps = job->stage(StageKind::kMap);
    if (&maps.queue() != &queue || !CouldUseRoom(cluster, maps)) continue;
    if (first == nullptr) first = &maps;
    if (maps.need() == first->need() &&
        maps.demand().labels == first->demand().labels) {
      waiting += maps.share().pending()[Resource::kMapSlots];
    }
  }
  if (first != nullptr) {
    MakeRoomFor(*first, std::min(waiting, shortfall), cluster);
  }
}

// The attempts that only wait for their input, on workers where `stage` lacks
// what they hold.
std::vector<const Attempt*> EarlyTasksInWayOf(const Cluster& cluster,
                                              const ScheduledStage& stage) {
  std::vector<const Attempt*> idle;
  for (const auto& [id, other] : cluster.early_stages()) {
    if (!other->need().Overlaps(stage.need())) continue;
    for (const Attempt* attempt : other->job().attempts().live()) {
      const Worker& worker = *cluster.workers().Find(attempt->worker->session);
      if (IsWaitingForInput(other->job(), *attempt) &&
          IsEligible(worker, stage) && HasTaskFor(worker, stage) &&
          other->need().Overlaps(stage.need().MinusOrZero(Vacant(worker)))) {
        idle.push_back(attempt);
      }
    }
  }
  return idle;
}

}  // namespace

void NoteStarvation(Cluster& cluster) {
  for (Queue& queue : cluster.queues().all()) {
    if (queue.CheckStarvation(cluster.now())) cluster.sleepers().WakeAll();
  }
}

Time PreemptForStarvedQueues(Cluster& cluster) {
  Time next = kNever;
  for (Queue& queue : cluster.queues().all()) {
    if (!queue.preempt_at()) continue;
    if (cluster.now() >= *queue.preempt_at()) {
      queue.PostponePreemption(cluster.now() + kTimeToStop);
      PreemptFor(queue, cluster);
    }
    next = std::min(next, *queue.preempt_at());
  }
  return next;
}

Time PreemptEarlyTasksFor(Cluster& cluster, ScheduledStage& stage) {
  if (!cluster.held_early().Overlaps(stage.need()) ||
      stage.job().AwaitsInput(stage.stage())) {
    return kNever;
  }
  if (!stage.TryBeginPreempting(cluster.now(), kTimeToStop)) {
    return stage.preempts_again_at();
  }
  std::vector<const Attempt*> idle = EarlyTasksInWayOf(cluster, stage);
  // The newest have fetched the least.
  std::ranges::stable_sort(idle, std::greater<>(), &Attempt::start);
  const int32_t could_start = std::clamp(
      stage.stage().headroom(), 0, stage.stage().Count(TaskState::kPending));
  idle.resize(std::min<size_t>(idle.size(), could_start));
  for (const Attempt* attempt : idle) {
    cluster.PreemptAndHoldBack(*attempt,
                               "it was waiting for maps, and gave way to " +
                                   ToString(stage.job().id()));
  }
  return idle.empty() ? kNever : stage.preempts_again_at();
}

}  // namespace jobtracker
