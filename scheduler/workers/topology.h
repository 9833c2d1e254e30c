#ifndef SCHEDULER_WORKERS_TOPOLOGY_H_
#define SCHEDULER_WORKERS_TOPOLOGY_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/string_view.h"
#include "scheduler/types.h"

namespace jobtracker {

// Stands for an empty name. No worker is ever on it.
inline constexpr HostId kNoHost = 0;
// Hosts with no rack do not count as sharing one.
inline constexpr RackId kNoRack = 0;

// Turns the names of hosts and racks into small integers.
//
// Case, a port and a final dot make no difference to a host's name. A short
// name is the same host as a full one that starts with it, unless two do. Names
// are never looked up in DNS.
class Topology {
 public:
  Topology();

  // Whether anything is left of the name without its port and spaces.
  static bool IsHostName(absl::string_view name);

  // For names from workers and settings. Makes the host if it is new.
  HostId Resolve(absl::string_view name);
  // For names from splits, which never change what a worker's host is called.
  // Hosts are never forgotten, so past a million a new name stands for no host.
  HostId ResolveLocation(absl::string_view name);
  std::optional<HostId> Find(absl::string_view name) const;

  // The rack that a worker names overrides the configuration's.
  void SetWorkerRack(HostId host, absl::string_view rack);
  void Configure(const std::map<std::string, std::string>& rack_of_host,
                 const std::map<std::string, std::string>& host_of_alias);

  const std::string& name(HostId host) const { return hosts_[host].name; }
  RackId rack(HostId host) const {
    const HostEntry& entry = hosts_[host];
    return entry.worker_rack != kNoRack ? entry.worker_rack
                                        : entry.configured_rack;
  }
  const std::string& rack_name(RackId rack) const { return racks_[rack]; }
  // Changes whenever a host's rack does.
  int64_t rack_version() const { return rack_version_; }

 private:
  struct HostEntry {
    std::string name;  // The longest form seen.
    bool known_from_splits_only = true;
    RackId worker_rack = kNoRack;
    RackId configured_rack = kNoRack;
  };

  HostId Bind(absl::string_view name);
  std::optional<HostId> FindNormalized(const std::string& name) const;
  RackId ResolveRack(absl::string_view name);

  std::vector<HostEntry> hosts_;
  std::vector<std::string> racks_;
  absl::flat_hash_map<std::string, HostId> by_name_;
  absl::flat_hash_map<std::string, HostId> by_alias_;
  absl::flat_hash_map<std::string, std::vector<HostId>> by_short_name_;
  absl::flat_hash_map<std::string, RackId> rack_by_name_;
  int64_t rack_version_ = 0;
};

}  // namespace jobtracker

#endif  // SCHEDULER_WORKERS_TOPOLOGY_H_
