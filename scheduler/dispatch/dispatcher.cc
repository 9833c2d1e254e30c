#include "scheduler/dispatch/dispatcher.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "scheduler/cluster/eligibility.h"
#include "scheduler/dispatch/launch_ahead.h"
#include "scheduler/dispatch/preemption.h"
#include "scheduler/dispatch/reservations.h"
#include "scheduler/dispatch/speculation.h"
#include "scheduler/job/job_report.h"

namespace jobtracker {
namespace {

constexpr int kOffersPerRound = 4096;
constexpr int kTasksTriedPerOffer = 16;
// Only so many of the stages that found no room may reserve any, in one round.
constexpr size_t kStagesPassedOver = 64;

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

// If not, no stage with the same demand could start a task either.
bool HasRoomAnywhere(const ScheduledStage& stage) {
  return std::ranges::any_of(stage.free_workers(), [&](const Worker* worker) {
    return worker->HasRoomFor(stage.demand());
  });
}

}  // namespace

Time Dispatcher::RunRound() {
  cluster_.BeginRound();
  Placer placer(cluster_);
  next_retry_ = kNever;
  NoteStarvation(cluster_);
  cluster_.sleepers().WakeForRound(cluster_.workers(), cluster_.now(),
                                   cluster_.round());

  passed_over_.clear();
  bool is_done = HandOut(&Dispatcher::NextStep, placer);
  FillReservations(placer);
  is_done &= HandOut(&Dispatcher::NextMapOrReduce, placer);
  if (!is_done) return cluster_.now();

  LaunchAhead(placer);
  Speculate(placer);
  const Time next = std::min(next_retry_, PreemptForStarvedQueues(cluster_));
  if (cluster_.workers().with_free(Resource::kMapSlots).empty()) return next;
  return std::min({next, cluster_.sleepers().timers().next_due(),
                   cluster_.speculation_timers().next_due()});
}

bool Dispatcher::HandOut(ScheduledStage* (Dispatcher::*next)() const,
                         Placer& placer) {
  std::vector<ScheduledStage*> set_aside;
  int offers = 0;
  while (offers < kOffersPerRound) {
    ScheduledStage* stage = (this->*next)();
    if (stage == nullptr) break;
    const auto reserve = [&](ScheduledStage* waiting) {
      return ReserveAgainst(cluster_, *waiting, *stage);
    };
    if (std::ranges::any_of(passed_over_, reserve) || Offer(*stage, placer)) {
      ++offers;
    } else if (stage->is_asleep()) {
      ++offers;
      // Room on other hosts is of no use to a pinned map.
      if (stage->is_pinned()) PassOver(*stage);
    } else if (!HasRoomAnywhere(*stage)) {
      stage->SkipForRound(cluster_.round());
      PassOver(*stage);
    } else {
      // It waits for any worker on which it has not failed, so it sits out this
      // round only.
      cluster_.sleepers().SetAside(*stage);
      set_aside.push_back(stage);
      PassOver(*stage);
    }
  }
  for (ScheduledStage* stage : set_aside) cluster_.sleepers().Wake(*stage);
  return offers < kOffersPerRound;
}

ScheduledStage* Dispatcher::NextFor(Resource slot) const {
  if (cluster_.workers().with_free(slot).empty() &&
      cluster_.held_early()[slot] == 0) {
    return nullptr;
  }
  const FairShare* next = cluster_.queues().Next(slot, cluster_.round());
  return next == nullptr ? nullptr : &next->owner();
}

// Maps and reduces have their own slots, but share all other resources.
ScheduledStage* Dispatcher::NextMapOrReduce() const {
  ScheduledStage* reduces = NextFor(Resource::kReduceSlots);
  if (reduces != nullptr && !reduces->need().has_shared()) return reduces;
  ScheduledStage* maps = NextFor(Resource::kMapSlots);
  if (maps == nullptr || reduces == nullptr) {
    return maps == nullptr ? reduces : maps;
  }
  return Queues::GoesBefore(maps->share(), reduces->share()) ? maps : reduces;
}

void Dispatcher::PassOver(ScheduledStage& stage) {
  if (stage.job().AwaitsInput(stage.stage())) return;
  // A task that needs one slot and nothing else fits into any gap.
  if ((stage.need().has_shared() || stage.stage().slots_per_task() > 1) &&
      passed_over_.size() < kStagesPassedOver) {
    passed_over_.push_back(&stage);
  }
  PreemptFor(stage);
}

void Dispatcher::PreemptFor(ScheduledStage& stage) {
  next_retry_ = std::min(next_retry_, PreemptEarlyTasksFor(cluster_, stage));
}

bool Dispatcher::Offer(ScheduledStage& stage, Placer& placer) {
  const WorkerRegistry& workers = cluster_.workers();
  const bool reads_splits = stage.stage().reads_splits();
  // Pinned maps have nowhere else to go.
  if (reads_splits && !stage.is_pinned()) {
    stage.owner().health().DecideWhatToAvoid(
        workers, [&](const Worker& any) { return IsCapable(any, stage); });
  }
  if (!stage.queue().CouldEverHold(stage.need())) {
    cluster_.sleepers().SetAside(stage);  // Until the settings change.
    return false;
  }
  const auto fits = [&](const Worker* worker) { return Fits(*worker, stage); };
  if (std::ranges::none_of(stage.free_workers(), fits)) return false;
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
            : rotations_[tasks.slot()].Choose(stage, task, least);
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
  const Time now = cluster_.now();
  stage.locality_wait().Begin(now);
  // A retry would take any free slot, so its stage must not sleep through one.
  if (!stage.pending().runnable_anywhere().empty()) return false;
  placer.WaitForData(
      stage, std::clamp(placer.search_was_cut_short() ? now : verdict.ask_again,
                        now + kShortestSleep, now + kLongestSleep));
  return false;
}

bool Dispatcher::LaunchForReservation(ScheduledStage& stage, Placer& placer) {
  return LaunchWithoutWaiting(stage, placer) ||
         (stage.stage().reads_splits() &&
          placer.LaunchClosest(stage, PlacementReason::kReservedWorker));
}

// Starts a task on each reserved worker that now has room, and ends the
// reservations that are no longer wanted.
void Dispatcher::FillReservations(Placer& placer) {
  const WorkerSet& all = cluster_.workers().reserved();
  if (all.empty()) return;
  for (const Worker* worker : std::vector(all.begin(), all.end())) {
    ScheduledStage* stage = worker->reserved_for();
    if (stage == nullptr) continue;
    const FairShare& share = stage->share();
    bool is_wanted = IsReservationWanted(cluster_, *worker);
    if (is_wanted && !worker->unused().Covers(stage->need())) {
      // A stage whose tasks all have reservations gets no offers, and another
      // worker may well be empty first.
      if (share.pending_tasks() > share.reserved_tasks() ||
          !HasRoomAnywhere(*stage) || !LaunchForReservation(*stage, placer)) {
        PreemptFor(*stage);
        continue;
      }
      is_wanted = false;
    }
    cluster_.Reserve(*worker, nullptr);
    // Its room has only now come free, and stages with data there must hear so.
    cluster_.sleepers().WakeForRound(cluster_.workers(), cluster_.now(),
                                     cluster_.round());
    if (is_wanted) LaunchForReservation(*stage, placer);
  }
}

}  // namespace jobtracker
