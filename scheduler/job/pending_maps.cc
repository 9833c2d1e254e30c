#include "scheduler/job/pending_maps.h"

#include <algorithm>

namespace jobtracker {
namespace {

// Drops what is no longer `valid` from the back of `items`, until `limit` valid
// ones stand there, and returns those. Each item is dropped once, so the cost
// is `limit` on average.
template <typename T, typename Predicate>
std::span<const T> ValidTail(std::vector<T>& items, size_t limit,
                             Predicate valid) {
  size_t kept = 0;
  size_t unread = items.size();
  while (unread > 0 && kept < limit) {
    const T item = items[--unread];
    if (valid(item)) items[items.size() - ++kept] = item;
  }
  items.erase(items.begin() + unread, items.end() - kept);
  return std::span<const T>(items).last(kept);
}

}  // namespace

PendingMaps::PendingMaps(std::span<const TaskInProgress> maps,
                         std::span<const HostId> hosts)
    : maps_(maps) {
  hosts_.reserve(hosts.size());
  for (const HostId host : hosts) {
    HostMaps*& entry = by_host_[host];
    if (entry == nullptr) entry = &hosts_.emplace_back(HostMaps{.host = host});
    by_location_.push_back(entry);
  }
  for (auto map = static_cast<MapIndex>(maps.size()); map-- > 0;) {
    if (maps[map].state == TaskState::kPending) Add(map);
  }
  for (HostMaps& host : hosts_) host.stack.shrink_to_fit();
}

void PendingMaps::Add(MapIndex map) {
  const TaskInProgress& task = maps_[map];
  if (!task.is_fresh()) {
    retries_.insert(map);
    return;
  }
  ++version_;
  if (task.split.locations.empty()) unlocated_.stack.push_back(map);
  for (const LocationIndex location : task.split.locations) {
    HostMaps& host = At(location);
    host.stack.push_back(map);
    if (host.count++ == 0) {
      occupied_.Insert(host);
      rack_version_ = -1;
    }
  }
}

void PendingMaps::Remove(MapIndex map) {
  const TaskInProgress& task = maps_[map];
  if (!task.is_fresh()) {
    retries_.erase(map);
    return;
  }
  for (const LocationIndex location : task.split.locations) {
    HostMaps& host = At(location);
    if (--host.count == 0) occupied_.Erase(host);
  }
}

HostMaps* PendingMaps::On(HostId host) {
  const auto found = by_host_.find(host);
  if (found == by_host_.end() || found->second->count == 0) return nullptr;
  return found->second;
}

std::span<HostMaps* const> PendingMaps::HostsIn(RackId rack,
                                                const Topology& topology,
                                                size_t limit) {
  if (rack_version_ != topology.rack_version()) {
    rack_version_ = topology.rack_version();
    by_rack_.clear();
    for (HostMaps* host : occupied_) {
      by_rack_[topology.rack(host->host)].push_back(host);
    }
  }
  const auto found = by_rack_.find(rack);
  if (found == by_rack_.end()) return {};
  return ValidTail(found->second, limit,
                   [](const HostMaps* host) { return host->count > 0; });
}

std::span<const MapIndex> PendingMaps::Peek(HostMaps& host, size_t limit) {
  return ValidTail(host.stack, limit,
                   [this](MapIndex map) { return maps_[map].is_fresh(); });
}

std::optional<MapIndex> PendingMaps::NextUnlocated() {
  const std::span<const MapIndex> next = Peek(unlocated_, 1);
  if (next.empty()) return std::nullopt;
  return next.front();
}

}  // namespace jobtracker
