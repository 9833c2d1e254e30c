#include "scheduler/cluster/sleepers.h"

#include <utility>

namespace jobtracker {

void Sleepers::WaitForData(ScheduledStage& stage, Time until) {
  if (!std::exchange(stage.locality_wait_.is_watching_, true)) {
    watchers_.push_back(&stage);
  }
  timers_.Set(stage.sleep_timer_, until);
  stage.share_.SetAvailability(Availability::kWaitingForData);
}

void Sleepers::SetAside(ScheduledStage& stage) {
  timers_.Set(stage.sleep_timer_, kNever);
  stage.share_.SetAvailability(Availability::kSetAside);
}

void Sleepers::Wake(ScheduledStage& stage) {
  if (!stage.is_asleep()) return;
  timers_.Set(stage.sleep_timer_, std::nullopt);
  stage.share_.SetAvailability(Availability::kAwake);
}

void Sleepers::Wake(ScheduledJob& job) {
  for (ScheduledStage& stage : job.stages()) Wake(stage);
}

void Sleepers::WakeForRound(WorkerRegistry& workers, Time now, int64_t round) {
  // A stage that is awake, and has not searched for this many rounds, stops
  // watching.
  constexpr int kRoundsWatched = 8;

  const bool workers_changed =
      std::exchange(workers_version_, workers.version()) != workers.version();
  WakeDueBy(workers_changed ? kNever : now);
  if (workers.freed_hosts().empty()) return;

  std::erase_if(watchers_, [&](ScheduledStage* stage) {
    LocalityWait& wait = stage->locality_wait_;
    wait.is_watching_ = stage->is_asleep() ||
                        round - wait.last_search_round() <= kRoundsWatched;
    if (!wait.is_watching_) return true;
    for (const HostWorkers* host : workers.freed_hosts()) {
      if (const HostTasks* tasks = stage->pending().On(host->id)) {
        wait.candidates().Insert(*tasks);
        Wake(*stage);
      }
    }
    return false;
  });
  workers.ClearFreedHosts();
}

void Sleepers::Forget(ScheduledJob& job) {
  for (ScheduledStage& stage : job.stages()) {
    if (std::exchange(stage.locality_wait_.is_watching_, false)) {
      std::erase(watchers_, &stage);
    }
    Wake(stage);
  }
}

void Sleepers::WakeDueBy(Time time) {
  while (ScheduledStage* stage = timers_.FirstDue(time)) Wake(*stage);
}

}  // namespace jobtracker
