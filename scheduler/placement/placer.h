#ifndef SCHEDULER_PLACEMENT_PLACER_H_
#define SCHEDULER_PLACEMENT_PLACER_H_

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/functional/function_ref.h"
#include "base/time.h"
#include "scheduler/cluster/cluster.h"
#include "scheduler/cluster/scheduled_job.h"
#include "scheduler/job/pending_tasks.h"
#include "scheduler/workers/worker.h"

namespace jobtracker {

// A worker with room, and a host whose maps it could run.
struct Match {
  const Worker* worker;
  const HostTasks* source;
};

// What placement policies work with during one scheduling round: ways to find a
// worker for a stage's maps, each at a cost that does not grow with the pending
// maps. Workers hear of a round's launches only after it, so until then the
// launches can be moved.
//
// No search finds a pinned map a worker away from its data, so a policy need
// not know of pinning.
class Placer {
 public:
  using WorkerFilter = absl::FunctionRef<bool(const Worker&)>;

  explicit Placer(Cluster& cluster) : cluster_(cluster) {}

  Cluster& cluster() { return cluster_; }
  const Cluster& cluster() const { return cluster_; }

  // As the cluster's, which a round's launches do not change.
  Forecast ForecastFor(const ScheduledStage& stage);

  // Whether the host has a worker that the stage could use, now or later.
  bool HasEligibleWorker(const ScheduledStage& stage, HostId host) const;
  // The stage's fresh maps on a host, per map slot there.
  double Backlog(const ScheduledStage& stage, const HostTasks& tasks) const {
    // The host's own total is close enough here, and this is called often.
    const int slots = stage.owner().health().Avoids(tasks.host())
                          ? 0
                          : cluster_.workers().MapSlotsOn(tasks.host());
    return tasks.count() / std::max(0.01, static_cast<double>(slots));
  }

  // These return null, or nothing, if no such worker has room.
  const Worker* FreeWorkerOn(const ScheduledStage& stage, HostId host) const;
  const Worker* FreeWorkerOnData(const ScheduledStage& stage,
                                 TaskIndex map) const;
  const Worker* ClosestFreeWorker(ScheduledStage& stage, TaskIndex map,
                                  WorkerFilter allowed) const;
  const Worker* ClosestFreeWorker(ScheduledStage& stage, TaskIndex map) const;
  // The worker is on the source.
  std::optional<Match> NodeLocalMatch(ScheduledStage& stage);
  // The worker is in the source's rack, and the source has a long backlog.
  std::optional<Match> RackLocalMatch(ScheduledStage& stage) const;

  // A host with a long backlog, or null if no fresh map has a host.
  const HostTasks* BusiestHost(ScheduledStage& stage) const;

  // A first attempt records `reason` only if no plainer one applies, such as
  // that its data is there.
  void Launch(ScheduledStage& stage, TaskIndex task, const Worker& worker,
              PlacementReason reason);

  // Each launches one fresh map of the stage and returns true, if it can.
  bool LaunchNodeLocal(ScheduledStage& stage);
  bool LaunchRackLocal(ScheduledStage& stage, PlacementReason reason);
  bool LaunchAnywhere(ScheduledStage& stage, PlacementReason reason);
  bool LaunchClosest(ScheduledStage& stage, PlacementReason reason);
  // Only a map whose split names no host.
  bool LaunchUnlocated(ScheduledStage& stage);
  // Only a stranded map: none of its hosts has a worker that it could use.
  bool LaunchStranded(ScheduledStage& stage);

  // Puts the stage to sleep until then, or until a slot on its data comes free.
  void WaitForData(ScheduledStage& stage, Time until);

  // Searches draw on one allowance, which bounds the round's length.
  bool SpendSearchSteps(int steps) {
    return (search_steps_ += steps) <= kMaxSearchSteps;
  }
  bool search_was_cut_short() const { return search_steps_ > kMaxSearchSteps; }

  // For rematch.h: the workers that have been given a map in this round, and
  // the stages for which moving those maps has failed to make room.
  std::span<const Worker* const> launched_on() const { return launched_on_; }
  bool HasFailedToRematch(const ScheduledStage& stage) const {
    return unmatchable_.contains(&stage);
  }
  void NoteFailedRematch(const ScheduledStage& stage) {
    unmatchable_.insert(&stage);
  }

 private:
  static constexpr int kMaxSearchSteps = 100'000;

  bool IsStranded(const ScheduledStage& stage, TaskIndex map) const;
  // Changes when a host may have become of use to the stage without any slot
  // coming free there.
  int64_t VersionFor(const ScheduledStage& stage) const;
  void FindCandidates(ScheduledStage& stage);
  bool TryLaunch(ScheduledStage& stage, TaskIndex map, PlacementReason reason);
  bool TryLaunch(ScheduledStage& stage, const std::optional<Match>& match,
                 PlacementReason reason);

  Cluster& cluster_;
  std::vector<const Worker*> launched_on_;
  absl::flat_hash_set<const ScheduledStage*> unmatchable_;
  int64_t search_steps_ = 0;
  // The last that was asked for.
  const ScheduledStage* forecast_stage_ = nullptr;
  Forecast forecast_;
};

}  // namespace jobtracker

#endif  // SCHEDULER_PLACEMENT_PLACER_H_
