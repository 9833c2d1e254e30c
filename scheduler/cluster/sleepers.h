#ifndef SCHEDULER_CLUSTER_SLEEPERS_H_
#define SCHEDULER_CLUSTER_SLEEPERS_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "base/time.h"
#include "scheduler/cluster/scheduled_job.h"
#include "scheduler/cluster/stage_timers.h"
#include "scheduler/workers/worker_registry.h"

namespace jobtracker {

// The stages that have turned the free slots down. A sleeping stage is offered
// nothing, so a heartbeat's cost does not grow with the stages that wait.
class Sleepers {
 public:
  // The stage sleeps until that time, or until a slot comes free on a host that
  // has its data.
  void WaitForData(ScheduledStage& stage, Time until);
  // The stage sleeps until it is woken.
  void SetAside(ScheduledStage& stage);

  void Wake(ScheduledStage& stage);
  void Wake(ScheduledJob& job);
  void WakeAll() { WakeDueBy(kNever); }
  // Wakes those whose time is up or whose hosts have been freed, and all if a
  // worker has come or gone. Call it at the start of each round, and after
  // freeing slots within one.
  void WakeForRound(WorkerRegistry& workers, Time now, int64_t round);
  // For a job that will place no more tasks.
  void Forget(ScheduledJob& job);

  const StageTimers& timers() const { return timers_; }
  std::span<ScheduledStage* const> watchers() const { return watchers_; }

 private:
  void WakeDueBy(Time time);

  StageTimers timers_;
  // The stages that are told of freed hosts: those that wait for their data, or
  // have lately done so.
  std::vector<ScheduledStage*> watchers_;
  int64_t workers_version_ = 0;
};

}  // namespace jobtracker

#endif  // SCHEDULER_CLUSTER_SLEEPERS_H_
