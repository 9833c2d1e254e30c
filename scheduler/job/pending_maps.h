#ifndef SCHEDULER_JOB_PENDING_MAPS_H_
#define SCHEDULER_JOB_PENDING_MAPS_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "absl/container/btree_set.h"
#include "absl/container/flat_hash_map.h"
#include "scheduler/cluster/dense_set.h"
#include "scheduler/cluster/topology.h"
#include "scheduler/job/task_in_progress.h"
#include "scheduler/types.h"

namespace jobtracker {

// A job's fresh maps whose data is on one host.
struct HostMaps {
  HostId host = kNoHost;
  int32_t count = 0;
  // The next map is at the back. Maps that have since started stay until met.
  std::vector<MapIndex> stack;

  int position = kNotInSet;
  int offer_position = kNotInSet;
};

// Finds a job's pending maps by where their data is. No call's cost depends on
// how many are pending.
class PendingMaps {
 public:
  using HostSet = DenseSet<HostMaps, &HostMaps::position>;

  PendingMaps() = default;
  // `hosts` gives the host of each of the splits' locations. `maps` must
  // outlive this.
  PendingMaps(std::span<const TaskInProgress> maps,
              std::span<const HostId> hosts);
  PendingMaps(PendingMaps&&) = default;
  PendingMaps& operator=(PendingMaps&&) = default;

  // Call these when a map has become pending, and before it ceases to be.
  void Add(MapIndex map);
  void Remove(MapIndex map);

  // Null if the host has no fresh map.
  HostMaps* On(HostId host);
  HostMaps& At(LocationIndex location) { return *by_location_[location]; }
  const HostMaps& At(LocationIndex location) const {
    return *by_location_[location];
  }
  // The hosts that have fresh maps.
  const HostSet& hosts() const { return occupied_; }
  // Up to `limit` of those in a rack.
  std::span<HostMaps* const> HostsIn(RackId rack, const Topology& topology,
                                     size_t limit);
  // Every host that a split names.

  std::span<const HostMaps> all_hosts() const { return hosts_; }

  // Up to `limit` of the host's fresh maps, the next one last.
  std::span<const MapIndex> Peek(HostMaps& host, size_t limit);
  MapIndex Next(HostMaps& host) { return Peek(host, 1).front(); }
  // A fresh map whose split names no host.
  std::optional<MapIndex> NextUnlocated();

  // Pending maps that have failed before.
  const absl::btree_set<MapIndex>& retries() const { return retries_; }

  // Changes whenever a fresh map is added.
  int64_t version() const { return version_; }

 private:
  std::span<const TaskInProgress> maps_;
  std::vector<HostMaps> hosts_;
  HostMaps unlocated_;
  std::vector<HostMaps*> by_location_;
  absl::flat_hash_map<HostId, HostMaps*> by_host_;
  HostSet occupied_;
  absl::btree_set<MapIndex> retries_;
  int64_t version_ = 0;

  // Built when first needed, and again when a host's rack changes.
  absl::flat_hash_map<RackId, std::vector<HostMaps*>> by_rack_;
  int64_t rack_version_ = -1;
};

}  // namespace jobtracker

#endif  // SCHEDULER_JOB_PENDING_MAPS_H_
