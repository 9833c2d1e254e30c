#include "scheduler/placement/rematch.h"

#include <vector>

#include "absl/container/flat_hash_set.h"

namespace jobtracker {
namespace {

constexpr size_t kMaxSources = 256;

// A breadth-first search from the job's hosts to any free slot.
class Search {
 public:
  Search(JobInProgress& job, Round& round)
      : job_(job), round_(round), cluster_(round.cluster()) {}

  std::optional<Offer> Run() {
    // Looks from whichever side is smaller.
    const PendingMaps::HostSet& hosts = job_.pending().hosts();
    if (round_.launched_on().size() < std::min(hosts.size(), kMaxSources)) {
      for (const Worker* worker : round_.launched_on()) {
        if (job_.pending().On(worker->host) != nullptr)
          Visit(worker->host, job_, kNoStep, {});
      }
    } else {
      for (size_t i = 0; i < std::min(hosts.size(), kMaxSources); ++i)
        Visit(hosts.At(i).host, job_, kNoStep, {});
    }
    for (size_t step = 0; step < steps_.size() && round_.SpendSearchSteps(1);
         ++step) {
      for (const HeldAttempt& held : steps_[step].worker->attempts) {
        if (!IsMovable(held)) continue;
        if (Worker* target = FindPlaceFor(held, step)) {
          return Apply(step, held.id, *target);
        }
      }
    }
    return std::nullopt;
  }

 private:
  static constexpr size_t kNoStep = SIZE_MAX;

  // A full worker. If one of its maps moved away, `incoming` could move here
  // from the worker of step `parent`.
  struct Step {
    Worker* worker;
    size_t parent;
    AttemptId incoming;
  };

  bool IsMovable(const HeldAttempt& held) const {
    return held.round == cluster_.round && held.attempt != nullptr &&
           held.slots == job_.settings().slots_per_map &&
           held.attempt->reason != PlacementReason::kRetry;
  }

  void Visit(HostId host, const JobInProgress& mover, size_t parent,
             const AttemptId& incoming) {
    for (Worker* worker : cluster_.workers.host(host).workers) {
      if (worker->launch_round == cluster_.round && worker->accepting &&
          worker->reserved_for == nullptr && worker->Runs(mover) &&
          !Round::Avoids(mover, *worker) && seen_.insert(worker).second) {
        steps_.push_back({worker, parent, incoming});
      }
    }
  }

  // A free worker that is as good for the map. Failing that, adds its other
  // hosts to the search.
  Worker* FindPlaceFor(const HeldAttempt& held, size_t step) {
    JobInProgress& job = *held.job;
    const TaskInProgress& map = job.map(held.id.task.index);
    if (held.attempt->locality != Locality::kNodeLocal) {
      return round_.ClosestFreeWorker(job, held.id.task.index);
    }
    for (const LocationIndex location : map.split.locations) {
      const HostId host = job.pending().At(location).host;
      if (Worker* worker = round_.FreeWorkerOn(job, host)) return worker;
      Visit(host, job, step, held.id);
    }
    return nullptr;
  }

  Offer Apply(size_t step, AttemptId moving, Worker& target) {
    Worker* to = &target;
    for (; step != kNoStep; step = steps_[step].parent) {
      cluster_.Move(*steps_[step].worker, moving, *to);
      to = steps_[step].worker;
      moving = steps_[step].incoming;
    }
    return {to, job_.pending().On(to->host)};
  }

  JobInProgress& job_;
  Round& round_;
  Cluster& cluster_;
  std::vector<Step> steps_;
  absl::flat_hash_set<const Worker*> seen_;
};

}  // namespace

std::optional<Offer> MakeRoomOnData(JobInProgress& job, Round& round) {
  int64_t& failed_in = job.scheduling().unmatchable_round;
  // Slots only get fewer within a round, so one failure settles it.
  if (round.launched_on().empty() || failed_in == round.cluster().round) {
    return std::nullopt;
  }
  const std::optional<Offer> offer = Search(job, round).Run();
  if (offer && Round::Fits(job, *offer->worker)) return offer;
  failed_in = round.cluster().round;
  return std::nullopt;
}

}  // namespace jobtracker
