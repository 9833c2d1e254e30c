#include "scheduler/dispatch/dispatcher.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "scheduler/cluster/eligibility.h"
#include "scheduler/dispatch/preemption.h"
#include "scheduler/dispatch/speculation.h"
#include "scheduler/job/job_report.h"

namespace jobtracker {
namespace {

constexpr int kOffersPerRound = 4096;
constexpr int kTasksTriedPerOffer = 16;

// Bounds on how long a stage that declined is left alone.
constexpr Duration kShortestSleep = std::chrono::milliseconds(2);
constexpr Duration kLongestSleep = std::chrono::seconds(1);

// A commit or an abort with finished work at stake waits longer after each
// failure, so that its few attempts outlast a short outage.
Time BackOffEnd(const ScheduledStage& stage, TaskIndex index) {
  constexpr Duration kFirstBackOff = std::chrono::seconds(1);
  const JobInProgress& job = stage.job();
  const TaskInProgress& task = stage.task(index);
  if (!IsFinalStep(stage.kind()) || task.failures == 0 ||
      CountTasks(job, job.output_stage().kind(), TaskState::kSucceeded) == 0) {
    return {};
  }
  return task.last_attempt->finish + kFirstBackOff * (1 << (task.failures - 1));
}

template <typename Predicate>
bool AnyWorker(const WorkerSet& workers, const ScheduledStage& stage,
               Predicate matches) {
  return std::ranges::any_of(
      workers, [&](const Worker* worker) { return matches(*worker, stage); });
}

}  // namespace

Time Dispatcher::RunRound() {
  cluster_.BeginRound();
  Placer placer(cluster_);
  next_retry_ = kNever;
  NoteStarvation(cluster_);
  cluster_.sleepers().WakeForRound(cluster_.workers(), cluster_.now(),
                                   cluster_.round());

  bool is_done = HandOut(Resource::kStepSlots, placer);
  FillReservations(placer);
  is_done &= HandOut(Resource::kReduceSlots, placer);
  is_done &= HandOut(Resource::kMapSlots, placer);
  if (!is_done) return cluster_.now();

  Speculate(placer);
  const Time next = std::min(next_retry_, PreemptForStarvedQueues(cluster_));
  if (cluster_.workers().with_free(Resource::kMapSlots).empty()) return next;
  return std::min({next, cluster_.sleepers().timers().next_due(),
                   cluster_.speculation_timers().next_due()});
}

bool Dispatcher::HandOut(Resource slot, Placer& placer) {
  const WorkerSet& free = cluster_.workers().with_free(slot);
  std::vector<ScheduledStage*> set_aside;
  int offers = 0;
  while (offers < kOffersPerRound &&
         !(free.empty() && cluster_.held_early()[slot] == 0)) {
    const FairShare* next = cluster_.queues().Next(slot, cluster_.round());
    if (next == nullptr) break;
    ScheduledStage& stage = next->owner();
    if (!AnyWorker(free, stage, IsCapable)) {
      stage.SkipForRound(cluster_.round());
    } else if (Offer(stage, placer) || stage.is_asleep()) {
      ++offers;
      continue;
    } else {
      // It waits for any worker on which it has not failed, so it sits out this
      // round only.
      cluster_.sleepers().SetAside(stage);
      set_aside.push_back(&stage);
    }
    PreemptEarlyTasksFor(cluster_, stage);
  }
  for (ScheduledStage* stage : set_aside) cluster_.sleepers().Wake(*stage);
  return offers < kOffersPerRound;
}

bool Dispatcher::Offer(ScheduledStage& stage, Placer& placer) {
  const WorkerRegistry& workers = cluster_.workers();
  const bool reads_splits = stage.stage().reads_splits();
  // Pinned maps have nowhere else to go.
  if (reads_splits && !stage.is_pinned()) {
    stage.owner().health().DecideWhatToAvoid(
        workers, [&](const Worker& any) { return IsCapable(any, stage); });
  }
  if (!stage.queue().limit().Covers(stage.need())) {
    cluster_.sleepers().SetAside(stage);  // Until the settings change.
    return false;
  }
  if (!AnyWorker(workers.with_free(stage.slot()), stage, Fits)) {
    return !stage.job().AwaitsInput(stage.stage()) && ReserveWorker(stage);
  }
  return LaunchWithoutWaiting(stage, placer) ||
         (reads_splits && LaunchByLocality(stage, placer));
}

// For retries, and for tasks that have no data to be near. A task does wait for
// a host on which it has not failed, or else for such a worker, as long as
// there is one.
bool Dispatcher::LaunchWithoutWaiting(ScheduledStage& stage, Placer& placer) {
  const Stage& tasks = stage.stage();
  int tried = 0;
  for (const TaskIndex task : stage.pending().runnable_anywhere()) {
    if (++tried > kTasksTriedPerOffer) break;
    if (const Time due = BackOffEnd(stage, task); due > cluster_.now()) {
      next_retry_ = std::min(next_retry_, due);
      continue;
    }
    const Blame least = LeastBlame(cluster_.workers(), stage, task);
    const auto is_blameless = [&](const Worker& any) {
      return BlameOf(any, stage, task) <= least;
    };
    const Worker* worker =
        tasks.reads_splits()
            ? placer.ClosestFreeWorker(stage, task, is_blameless)
            : rotations_[tasks.slot()].Choose(cluster_.workers(), stage, task,
                                              least);
    if (worker == nullptr) continue;
    const bool is_retry =
        tasks.task(task).failures > 0 && !IsStep(tasks.kind());
    placer.Launch(
        stage, task, *worker,
        is_retry ? PlacementReason::kRetry : PlacementReason::kNoLocations);
    return true;
  }
  return false;
}

bool Dispatcher::LaunchByLocality(ScheduledStage& stage, Placer& placer) {
  const PlacementPolicy::Verdict verdict = policy_->Place(stage, placer);
  if (verdict.launched || placer.LaunchUnlocated(stage) ||
      placer.LaunchStranded(stage) ||
      (stage.queue().is_starved() &&
       placer.LaunchClosest(stage, PlacementReason::kStarvedQueue))) {
    return true;
  }
  // Room on other hosts is of no use to a pinned map, and on its own, smaller
  // tasks might never leave enough.
  if (stage.is_pinned() && stage.stage().slots_per_task() > 1 &&
      ReserveWorker(stage)) {
    return true;
  }
  const Time now = cluster_.now();
  stage.locality_wait().Begin(now);
  // A retry would take any free slot, so its stage must not sleep through one.
  if (!stage.pending().runnable_anywhere().empty()) return false;
  placer.WaitForData(
      stage, std::clamp(placer.search_was_cut_short() ? now : verdict.ask_again,
                        now + kShortestSleep, now + kLongestSleep));
  return false;
}

// Keeps smaller tasks off one worker until a task of this stage fits there.
// Prefers a worker on the stage's data, then the one with the most room.
bool Dispatcher::ReserveWorker(ScheduledStage& stage) {
  const Resource slot = stage.slot();
  const auto merit = [&](const Worker& worker) {
    return std::pair(stage.pending().On(worker.host()) != nullptr,
                     worker.available()[slot]);
  };
  const Worker* best = nullptr;
  for (const Worker* worker : cluster_.workers().with_free(slot)) {
    if (worker->reserved_for() != nullptr || !IsEligible(*worker, stage) ||
        Fits(*worker, stage) || !HasTaskFor(*worker, stage)) {
      continue;
    }
    if (best == nullptr || merit(*worker) > merit(*best)) best = worker;
  }
  if (best != nullptr) cluster_.Reserve(*best, &stage);
  return best != nullptr;
}

// Starts a task on each reserved worker that now has room, and ends the
// reservations that are no longer wanted.
void Dispatcher::FillReservations(Placer& placer) {
  const WorkerSet& all = cluster_.workers().reserved();
  if (all.empty()) return;
  const bool some_queue_is_starved =
      std::ranges::any_of(cluster_.queues().all(), &Queue::is_starved);
  for (const Worker* worker : std::vector(all.begin(), all.end())) {
    ScheduledStage* stage = worker->reserved_for();
    if (stage == nullptr) continue;
    const FairShare& share = stage->share();
    const bool must_yield =
        some_queue_is_starved && !share.queue().is_starved();
    const bool still_wanted = worker->accepting() && !must_yield &&
                              HasTaskFor(*worker, *stage) &&
                              share.pending_tasks() >= share.reserved_tasks();
    if (still_wanted && !worker->unused().Covers(stage->need())) {
      PreemptEarlyTasksFor(cluster_, *stage);
      continue;
    }
    cluster_.Reserve(*worker, nullptr);
    // Its room has only now come free, and stages with data there must hear so.
    cluster_.sleepers().WakeForRound(cluster_.workers(), cluster_.now(),
                                     cluster_.round());
    if (still_wanted && !LaunchWithoutWaiting(*stage, placer)) {
      placer.LaunchClosest(*stage, PlacementReason::kReservedWorker);
    }
  }
}

}  // namespace jobtracker
