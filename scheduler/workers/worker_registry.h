#ifndef SCHEDULER_WORKERS_WORKER_REGISTRY_H_
#define SCHEDULER_WORKERS_WORKER_REGISTRY_H_

#include <cstdint>
#include <deque>
#include <list>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "base/time.h"
#include "scheduler/dense_set.h"
#include "scheduler/resources/resources.h"
#include "scheduler/types.h"
#include "scheduler/workers/data_hosts.h"
#include "scheduler/workers/room_index.h"
#include "scheduler/workers/topology.h"
#include "scheduler/workers/worker.h"

namespace jobtracker {

// The workers on one host.
struct HostWorkers {
  HostId id = kNoHost;
  std::vector<const Worker*> workers;
  // The name under which it is stored as drained; empty if it is not.
  std::string drained_as;
};

// The workers in one rack that have a map slot available.
struct RackWorkers {
  RackId id = kNoRack;
  std::vector<const Worker*> free_workers;
};

// The workers: by session, by host, by rack, and by what they have available.
class WorkerRegistry {
 public:
  using HostSet = DenseSet<HostWorkers, &HostWorkers::id>;
  using RackSet = DenseSet<RackWorkers, &RackWorkers::id>;

  // These return null if there is none.
  const Worker* Find(SessionId session) const;
  const Worker* FindById(const std::string& worker_id) const;

  // The longest silent first.
  const std::list<Worker>& all() const { return workers_; }
  const WorkerSet& accepting() const { return accepting_; }
  const WorkerSet& reserved() const { return reserved_; }
  // Those that have a slot of that kind available.
  const WorkerSet& with_free(Resource slot) const { return with_free_[slot]; }

  // See RoomIndex.
  const WorkerSet& WatchRoomFor(const Demand& demand) {
    return rooms_.Watch(demand, workers_);
  }
  void UnwatchRoom(const WorkerSet& workers) { rooms_.Unwatch(workers); }
  const RoomIndex& rooms() const { return rooms_; }

  const Topology& topology() const { return topology_; }
  const HostWorkers& host(HostId id) const {
    return id < std::ssize(hosts_) ? hosts_[id] : hosts_.front();
  }
  const std::deque<HostWorkers>& hosts() const { return hosts_; }
  const RackWorkers& rack(RackId id) const {
    return id < std::ssize(racks_) ? racks_[id] : racks_.front();
  }
  const RackSet& racks_with_free_workers() const { return free_racks_; }

  // The next three count accepting workers only.
  int MapSlotsOn(HostId id) const {
    return id < std::ssize(map_slots_on_) ? map_slots_on_[id] : 0;
  }
  int hosts_with_map_slots() const { return hosts_with_map_slots_; }
  const Resources& capacity() const { return capacity_; }

  const DataHosts& data_hosts() const { return data_hosts_; }
  DataHosts& EditDataHost(HostId host) {
    changed_hosts_.Insert(EditHost(host));
    return data_hosts_;
  }
  // The host's data directories that none of its workers serves now.
  std::vector<std::string> MissingDirectories(HostId id) const;

  // The hosts on which a worker has come or gone, or has started or stopped
  // accepting, since ClearChangedHosts.
  const HostSet& changed_hosts() const { return changed_hosts_; }
  void ClearChangedHosts() { changed_hosts_.Clear(); }

  // Changes whenever a worker starts or stops accepting.
  int64_t version() const { return version_; }

  // The hosts that have got more room for maps since ClearFreedHosts.
  const HostSet& freed_hosts() const { return freed_hosts_; }
  void ClearFreedHosts() { freed_hosts_.Clear(); }

  // `is_restored` means that it comes from the store, and has not just called.
  const Worker& Add(WorkerInfo info, Time now, bool is_restored);
  // It must hold nothing but orphans, and have no reservation.
  void Remove(const Worker& worker);

  // Calls `change(Worker&)`, and then brings all indexes up to date.
  template <typename Function>
  void Change(const Worker& worker, Function change) {
    Worker& changed = Edit(worker);
    const bool was_present = changed.is_present();
    change(changed);
    if (changed.is_present() != was_present) {
      changed_hosts_.Insert(hosts_[changed.host()]);
    }
    Reindex(changed);
  }

  void NoteHeard(const Worker& worker, Time now);
  void NoteAllHeard(Time now);
  // Cuts the attempt off from its job. It keeps its resources.
  void MakeOrphan(const Worker& worker, const HeldAttempt& held);

  // Notes that the worker may have orders which it has not heard.
  void Notify(const Worker& worker) { to_notify_.Insert(worker); }
  std::vector<SessionId> TakeWorkersToNotify();
  // Has its waiting heartbeat answered now, so that it sends another.
  void Ping(const Worker& worker) {
    Edit(worker).is_pinged_ = true;
    Notify(worker);
  }
  // Of the workers that were removed since the last call.
  std::vector<SessionId> TakeEndedSessions() {
    return std::exchange(ended_sessions_, {});
  }

  void Configure(const std::map<std::string, std::string>& rack_of_host,
                 const std::map<std::string, std::string>& host_of_alias);
  // See Topology.
  HostId ResolveHost(absl::string_view name) { return topology_.Resolve(name); }
  std::vector<HostId> ResolveLocations(std::span<const std::string> names);
  // An empty name resumes the host.
  void SetDrained(HostId host, std::string drained_as);

 private:
  Worker& Edit(const Worker& worker) { return *by_number_[worker.number()]; }
  HostWorkers& EditHost(HostId id);
  void ReindexHost(HostId host);
  void Reindex(Worker& worker);
  // `sign` is 1 for a worker that starts accepting, and -1 for one that stops.
  void CountCapacity(const Worker& worker, int sign);
  void SetFreeInRack(Worker& worker, bool free);

  Topology topology_;
  DataHosts data_hosts_;
  std::list<Worker> workers_;
  std::vector<std::list<Worker>::iterator> by_number_;
  std::vector<int> unused_numbers_;
  std::vector<SessionId> ended_sessions_;
  absl::flat_hash_map<SessionId, const Worker*> by_session_;
  absl::flat_hash_map<std::string, const Worker*> by_id_;
  // The first of each stands for "none" and stays empty.
  std::deque<HostWorkers> hosts_{1};
  std::deque<RackWorkers> racks_{1};

  WorkerSet accepting_;
  WorkerSet reserved_;
  WorkerSet to_notify_;
  PerResource<WorkerSet> with_free_;
  RoomIndex rooms_;
  RackSet free_racks_;
  HostSet freed_hosts_;
  HostSet changed_hosts_;

  // Placement reads many of these, so they lie together.
  std::vector<int> map_slots_on_;
  int hosts_with_map_slots_ = 0;
  Resources capacity_;
  int64_t version_ = 0;
};

}  // namespace jobtracker

#endif  // SCHEDULER_WORKERS_WORKER_REGISTRY_H_
