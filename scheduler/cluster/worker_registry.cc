#include "scheduler/cluster/worker_registry.h"

#include <utility>

namespace jobtracker {

Worker& WorkerRegistry::Add(std::shared_ptr<const WorkerInfo> info, HostId host,
                            Time now) {
  Worker& worker = workers_.emplace_back(
      Worker{.info = std::move(info), .host = host, .last_heard = now});
  by_session_[worker.info->session] = std::prev(workers_.end());
  by_id_[worker.info->worker_id] = &worker;
  this->host(host).workers.push_back(&worker);
  return worker;
}

void WorkerRegistry::Remove(Worker& worker) {
  worker.reachable = false;
  Refresh(worker);
  std::erase(host(worker.host).workers, &worker);
  by_id_.erase(worker.info->worker_id);
  workers_.erase(by_session_.extract(worker.info->session).mapped());
}

Worker* WorkerRegistry::Find(SessionId session) const {
  const auto found = by_session_.find(session);
  return found == by_session_.end() ? nullptr : &*found->second;
}

Worker* WorkerRegistry::FindById(const std::string& worker_id) const {
  const auto found = by_id_.find(worker_id);
  return found == by_id_.end() ? nullptr : found->second;
}

void WorkerRegistry::NoteHeard(Worker& worker, Time now) {
  worker.last_heard = now;
  workers_.splice(workers_.end(), workers_,
                  by_session_.at(worker.info->session));
}

void WorkerRegistry::Refresh(Worker& worker) {
  Host& home = host(worker.host);
  const bool in_service =
      worker.reachable && !worker.draining && home.drained_as.empty();
  SetAccepting(worker, in_service && worker.problem.empty());
  taking_steps_.Set(worker,
                    worker.accepting || (in_service && worker.can_end_jobs));

  const bool offers = worker.accepting && worker.reserved_for == nullptr &&
                      !worker.is_backlogged();
  const int slots = offers ? worker.unused_slots() : 0;
  if (slots > worker.offered_slots) freed_hosts_.Insert(home);
  worker.offered_slots = slots;

  if (const RackId rack = topology_.rack(worker.host); rack != worker.rack) {
    SetFree(worker, false);
    worker.rack = rack;
  }
  SetFree(worker, slots > 0);
  free_to_reduce_.Set(worker,
                      worker.accepting && !worker.is_backlogged() &&
                          worker.used_reduce_slots < worker.info->reduce_slots);
}

Host& WorkerRegistry::host(HostId id) {
  while (id >= std::ssize(hosts_)) {
    hosts_.push_back({.id = static_cast<HostId>(hosts_.size())});
  }
  return hosts_[id];
}

void WorkerRegistry::SetAccepting(Worker& worker, bool accepting) {
  if (worker.accepting == accepting) return;
  worker.accepting = accepting;
  accepting_.Set(worker, accepting);
  ++version_;

  if (worker.host >= std::ssize(slots_on_)) slots_on_.resize(worker.host + 1);
  int& slots = slots_on_[worker.host];
  const int change = (accepting ? 1 : -1) * worker.info->map_slots;
  if (slots > 0) --accepting_hosts_;
  slots += change;
  if (slots > 0) ++accepting_hosts_;
  accepting_slots_ += change;
}

void WorkerRegistry::SetFree(Worker& worker, bool free) {
  free_.Set(worker, free);
  if (worker.rack == kNoRack) return;
  while (worker.rack >= std::ssize(racks_)) {
    racks_.push_back({.id = static_cast<RackId>(racks_.size())});
  }
  Rack& rack = racks_[worker.rack];
  rack.free_workers.Set(worker, free);
  racks_with_free_.Set(rack, !rack.free_workers.empty());
}

}  // namespace jobtracker
