#ifndef SCHEDULER_PLACEMENT_ROUND_H_
#define SCHEDULER_PLACEMENT_ROUND_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "scheduler/cluster/cluster.h"

namespace jobtracker {

// A worker with room, and a host whose maps it could run.
struct Offer {
  Worker* worker;
  HostMaps* source;
};

// One pass over the free slots, as placement policies see it: ways to find a
// worker for a job, each at a cost that does not grow with the pending maps.
// Workers hear of a round's launches only after it, so they can still be moved.
class Round {
 public:
  using WorkerFilter = absl::FunctionRef<bool(const Worker&)>;

  explicit Round(Cluster& cluster) : cluster_(cluster) { ++cluster.round; }

  Cluster& cluster() { return cluster_; }
  const Cluster& cluster() const { return cluster_; }
  // The workers that have been given a map in this round.
  std::span<Worker* const> launched_on() const { return launched_on_; }

  static bool Avoids(const JobInProgress& job, HostId host) {
    const JobScheduling& notes = job.scheduling();
    return notes.avoids_bad_hosts && notes.bad_hosts.contains(host);
  }
  static bool Avoids(const JobInProgress& job, const Worker& worker) {
    const JobScheduling& notes = job.scheduling();
    return Avoids(job, worker.host) ||
           (notes.avoids_bad_workers &&
            notes.bad_workers.contains(worker.info->session));
  }
  // Whether a map of the job fits on the worker now.
  static bool Fits(const JobInProgress& job, const Worker& worker);
  // The slots on a host that the job may come to use.
  int SlotsFor(const JobInProgress& job, HostId host) const;
  // The job's fresh maps on a host, per such slot.
  double Backlog(const JobInProgress& job, const HostMaps& maps) const {
    // The host's own total is close enough here, and this is called often.
    const int slots =
        Avoids(job, maps.host) ? 0 : cluster_.workers.SlotsOn(maps.host);
    return maps.count / std::max(0.01, static_cast<double>(slots));
  }

  // These return null, or nothing, if no such worker has room.
  Worker* FreeWorkerOn(const JobInProgress& job, HostId host) const;
  Worker* ClosestFreeWorker(JobInProgress& job, MapIndex map,
                            WorkerFilter allowed) const;
  Worker* ClosestFreeWorker(JobInProgress& job, MapIndex map) const;
  // The worker is on the source.
  std::optional<Offer> LocalOffer(JobInProgress& job);
  // The worker is in the source's rack, and the source has a long backlog.
  std::optional<Offer> RackOffer(JobInProgress& job) const;

  // A host with a long backlog, or null if no fresh map has a host.
  HostMaps* BusiestHost(JobInProgress& job) const;
  // Whether none of the map's hosts has a worker that the job could use.
  bool IsStranded(const JobInProgress& job, MapIndex map) const;

  // A first attempt records `reason` only if no plainer one applies.
  void Launch(JobInProgress& job, MapIndex map, Worker& worker,
              PlacementReason reason);
  // Each launches one fresh map of the job and returns true, if it can.
  bool LaunchNodeLocal(JobInProgress& job);
  bool LaunchRackLocal(JobInProgress& job, PlacementReason reason);
  bool LaunchAnywhere(JobInProgress& job, PlacementReason reason);
  bool LaunchClosest(JobInProgress& job, PlacementReason reason);
  // Only a map that has no slot on its data to wait for.
  bool LaunchUnlocated(JobInProgress& job);
  bool LaunchStranded(JobInProgress& job);

  // Has slots that come free on the job's hosts wake it.
  void Watch(JobInProgress& job);

  // Searches draw on one allowance, which bounds the round's length.
  bool SpendSearchSteps(int steps) {
    return (search_steps_ += steps) <= kMaxSearchSteps;
  }
  bool search_was_cut_short() const { return search_steps_ > kMaxSearchSteps; }

 private:
  static constexpr int kMaxSearchSteps = 100'000;

  // Changes when a host may have become of use to the job without any slot
  // coming free there.
  int64_t VersionFor(const JobInProgress& job) const;
  void FindOffers(JobInProgress& job);
  bool TryLaunch(JobInProgress& job, MapIndex map, PlacementReason reason);
  bool TryLaunch(JobInProgress& job, const std::optional<Offer>& offer,
                 PlacementReason reason);

  Cluster& cluster_;
  std::vector<Worker*> launched_on_;
  int64_t search_steps_ = 0;
};

}  // namespace jobtracker

#endif  // SCHEDULER_PLACEMENT_ROUND_H_
