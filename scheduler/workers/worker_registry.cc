#include "scheduler/workers/worker_registry.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace jobtracker {
namespace {

bool HasMoreRoomForMaps(const Resources& now, const Resources& before) {
  Resources gained = now.MinusOrZero(before);
  gained[Resource::kReduceSlots] = gained[Resource::kStepSlots] = 0;
  return !gained.empty();
}

}  // namespace

const Worker* WorkerRegistry::Find(SessionId session) const {
  const auto found = by_session_.find(session);
  return found == by_session_.end() ? nullptr : found->second;
}

const Worker* WorkerRegistry::FindById(const std::string& worker_id) const {
  const auto found = by_id_.find(worker_id);
  return found == by_id_.end() ? nullptr : found->second;
}

std::vector<std::string> WorkerRegistry::MissingDirectories(HostId id) const {
  std::vector<std::string> missing;
  const DataHost* known = data_hosts_.Find(id);
  if (known == nullptr) return missing;
  for (const std::string& directory : known->directories) {
    const auto serves_it = [&directory](const Worker* worker) {
      return worker->is_present() && worker->Serves(directory);
    };
    if (std::ranges::none_of(host(id).workers, serves_it)) {
      missing.push_back(directory);
    }
  }
  return missing;
}

const Worker& WorkerRegistry::Add(WorkerInfo info, Time now, bool is_restored) {
  const HostId host = topology_.Resolve(info.host);
  if (!info.rack.empty()) topology_.SetWorkerRack(host, info.rack);
  if (unused_numbers_.empty()) {
    unused_numbers_.push_back(static_cast<int>(by_number_.size()));
    by_number_.emplace_back();
  }
  const int number = unused_numbers_.back();
  unused_numbers_.pop_back();

  Worker& worker = workers_.emplace_back(
      number, std::make_shared<const WorkerInfo>(std::move(info)), host,
      is_restored);
  worker.last_heard_ = now;
  by_number_[number] = std::prev(workers_.end());
  by_session_[worker.session()] = &worker;
  by_id_[worker.info().worker_id] = &worker;
  EditHost(host).workers.push_back(&worker);
  changed_hosts_.Insert(hosts_[host]);
  // The host's rack may have changed.
  ReindexHost(host);
  return worker;
}

void WorkerRegistry::Remove(const Worker& worker) {
  Change(worker, [](Worker& leaving) { leaving.OnHangUp(); });
  to_notify_.Erase(worker);
  std::erase(EditHost(worker.host()).workers, &worker);
  changed_hosts_.Insert(hosts_[worker.host()]);
  by_id_.erase(worker.info().worker_id);
  by_session_.erase(worker.session());
  ended_sessions_.push_back(worker.session());
  unused_numbers_.push_back(worker.number());
  workers_.erase(by_number_[worker.number()]);
}

void WorkerRegistry::NoteHeard(const Worker& worker, Time now) {
  Edit(worker).last_heard_ = now;
  workers_.splice(workers_.end(), workers_, by_number_[worker.number()]);
}

void WorkerRegistry::NoteAllHeard(Time now) {
  for (Worker& worker : workers_) worker.last_heard_ = now;
}

void WorkerRegistry::MakeOrphan(const Worker& worker, const HeldAttempt& held) {
  HeldAttempt& orphan = Edit(worker).Edit(held);
  orphan.stage = nullptr;
  orphan.attempt = nullptr;
  Notify(worker);
}

std::vector<SessionId> WorkerRegistry::TakeWorkersToNotify() {
  std::vector<SessionId> sessions(to_notify_.size());
  std::ranges::transform(to_notify_, sessions.begin(), &Worker::session);
  to_notify_.Clear();
  return sessions;
}

void WorkerRegistry::Configure(
    const std::map<std::string, std::string>& rack_of_host,
    const std::map<std::string, std::string>& host_of_alias) {
  topology_.Configure(rack_of_host, host_of_alias);
  for (Worker& worker : workers_) Reindex(worker);
}

std::vector<HostId> WorkerRegistry::ResolveLocations(
    std::span<const std::string> names) {
  std::vector<HostId> hosts;
  hosts.reserve(names.size());
  for (const std::string& name : names) {
    hosts.push_back(topology_.ResolveLocation(name));
  }
  return hosts;
}

void WorkerRegistry::SetDrained(HostId host, std::string drained_as) {
  EditHost(host).drained_as = std::move(drained_as);
  changed_hosts_.Insert(hosts_[host]);
  ReindexHost(host);
}

HostWorkers& WorkerRegistry::EditHost(HostId id) {
  while (id >= std::ssize(hosts_)) {
    hosts_.push_back({.id = static_cast<HostId>(hosts_.size())});
  }
  return hosts_[id];
}

void WorkerRegistry::ReindexHost(HostId host) {
  for (const Worker* worker : hosts_[host].workers) Reindex(Edit(*worker));
}

void WorkerRegistry::Reindex(Worker& worker) {
  const HostWorkers& home = hosts_[worker.host()];
  const bool was_accepting = worker.accepting();
  const Resources before = worker.available();
  worker.UpdateAvailability(/*host_is_drained=*/!home.drained_as.empty());
  const Resources& available = worker.available();

  if (worker.accepting() != was_accepting) {
    accepting_.Set(worker, worker.accepting());
    CountCapacity(worker, worker.accepting() ? 1 : -1);
    changed_hosts_.Insert(home);
    ++version_;
  }
  reserved_.Set(worker, worker.reserved_for() != nullptr);
  if (HasMoreRoomForMaps(available, before)) freed_hosts_.Insert(home);
  if (!rooms_.empty() && available != before) rooms_.Update(worker);

  if (const RackId rack = topology_.rack(worker.host());
      rack != worker.rack()) {
    SetFreeInRack(worker, false);
    worker.rack_ = rack;
    SetFreeInRack(worker, available[Resource::kMapSlots] > 0);
  }
  for (const Resource slot : kSlotResources) {
    const bool free = available[slot] > 0;
    if (free == (before[slot] > 0)) continue;
    with_free_[slot].Set(worker, free);
    if (slot == Resource::kMapSlots) SetFreeInRack(worker, free);
  }
}

void WorkerRegistry::CountCapacity(const Worker& worker, int sign) {
  capacity_ += worker.capacity() * sign;
  if (worker.host() >= std::ssize(map_slots_on_)) {
    map_slots_on_.resize(worker.host() + 1);
  }
  int& slots = map_slots_on_[worker.host()];
  if (slots > 0) --hosts_with_map_slots_;
  slots += sign * static_cast<int>(worker.capacity()[Resource::kMapSlots]);
  if (slots > 0) ++hosts_with_map_slots_;
}

void WorkerRegistry::SetFreeInRack(Worker& worker, bool free) {
  if (worker.rack() == kNoRack) return;
  if (free == worker.rack_position_.has_value()) return;
  while (worker.rack() >= std::ssize(racks_)) {
    racks_.push_back({.id = static_cast<RackId>(racks_.size())});
  }
  RackWorkers& rack = racks_[worker.rack()];
  std::vector<const Worker*>& members = rack.free_workers;
  if (free) {
    worker.rack_position_ = members.size();
    members.push_back(&worker);
  } else {
    members[*worker.rack_position_] = members.back();
    Edit(*members.back()).rack_position_ = worker.rack_position_;
    members.pop_back();
    worker.rack_position_.reset();
  }
  free_racks_.Set(rack, !members.empty());
}

}  // namespace jobtracker
