#include "scheduler/placement/rematch.h"

#include <algorithm>
#include <cstddef>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "scheduler/cluster/eligibility.h"

namespace jobtracker {
namespace {

constexpr size_t kMaxSources = 256;

// A breadth-first search from the stage's hosts to any free slot.
class AugmentingSearch {
 public:
  AugmentingSearch(ScheduledStage& stage, Placer& placer)
      : stage_(stage), placer_(placer), cluster_(placer.cluster()) {}

  std::optional<Match> Run() {
    // Looks from whichever side is smaller.
    const HostTasksSet& hosts = stage_.pending().hosts();
    if (placer_.launched_on().size() < std::min(hosts.size(), kMaxSources)) {
      for (const Worker* worker : placer_.launched_on()) {
        if (stage_.pending().On(worker->host()) != nullptr) {
          Visit(worker->host(), stage_, kNoParent, {});
        }
      }
    } else {
      for (size_t i = 0; i < std::min(hosts.size(), kMaxSources); ++i) {
        Visit(hosts.At(i).host(), stage_, kNoParent, {});
      }
    }
    for (size_t node = 0; node < nodes_.size() && placer_.SpendSearchSteps(1);
         ++node) {
      for (const HeldAttempt& held : nodes_[node].worker->attempts()) {
        if (!IsMovable(held)) continue;
        if (const Worker* target = FindPlaceFor(held, node)) {
          return Apply(node, held.id, *target);
        }
      }
    }
    return std::nullopt;
  }

 private:
  static constexpr size_t kNoParent = SIZE_MAX;

  // A full worker. If one of its maps moved away, `incoming` could move here
  // from the worker of node `parent`.
  struct Node {
    const Worker* worker;
    size_t parent;
    AttemptId incoming;
  };

  // Only maps of one size can take each other's places.
  bool IsMovable(const HeldAttempt& held) const {
    return held.round == cluster_.round() && !held.is_orphan() &&
           held.resources == stage_.need() &&
           held.attempt->reason != PlacementReason::kRetry;
  }

  void Visit(HostId host, const ScheduledStage& mover, size_t parent,
             const AttemptId& incoming) {
    for (const Worker* worker : cluster_.workers().host(host).workers) {
      if (worker->launch_round() == cluster_.round() &&
          worker->reserved_for() == nullptr && IsEligible(*worker, mover) &&
          seen_.insert(worker).second) {
        nodes_.push_back({worker, parent, incoming});
      }
    }
  }

  // A free worker that is as good for the map. Failing that, adds its other
  // hosts to the search.
  const Worker* FindPlaceFor(const HeldAttempt& held, size_t node) {
    ScheduledStage& stage = *held.stage;
    const TaskIndex map = held.id.task.index;
    if (held.attempt->locality != Locality::kNodeLocal) {
      return placer_.ClosestFreeWorker(stage, map);
    }
    for (const LocationIndex location : stage.task(map).split.locations) {
      const HostId host = stage.pending().At(location).host();
      if (const Worker* free = placer_.FreeWorkerOn(stage, host)) return free;
      Visit(host, stage, node, held.id);
    }
    return nullptr;
  }

  Match Apply(size_t node, AttemptId moving, const Worker& target) {
    const Worker* to = &target;
    for (; node != kNoParent; node = nodes_[node].parent) {
      cluster_.Move(*nodes_[node].worker, moving, *to);
      to = nodes_[node].worker;
      moving = nodes_[node].incoming;
    }
    return {to, stage_.pending().On(to->host())};
  }

  ScheduledStage& stage_;
  Placer& placer_;
  Cluster& cluster_;
  std::vector<Node> nodes_;
  absl::flat_hash_set<const Worker*> seen_;
};

}  // namespace

std::optional<Match> MakeRoomOnData(ScheduledStage& stage, Placer& placer) {
  // Slots only get fewer within a round, so one failure settles it.
  if (placer.launched_on().empty() || placer.HasFailedToRematch(stage)) {
    return std::nullopt;
  }
  const std::optional<Match> match = AugmentingSearch(stage, placer).Run();
  if (match && Fits(*match->worker, stage)) return match;
  placer.NoteFailedRematch(stage);
  return std::nullopt;
}

}  // namespace jobtracker
