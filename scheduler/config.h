#ifndef SCHEDULER_CONFIG_H_
#define SCHEDULER_CONFIG_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "base/time.h"
#include "scheduler/types.h"

namespace jobtracker {

// How many times longer a map takes away from its data.
struct Slowdown {
  double rack_local = 1.5;
  double off_rack = 2.0;

  double At(Locality locality) const {
    if (locality == Locality::kRackLocal) return rack_local;
    return locality == Locality::kOffRack ? off_rack : 1;
  }
};

enum class JobOrder : uint8_t { kFair, kFifo };

struct QueueSettings {
  double weight = 1;
  int min_slots = 0;
  int max_slots = 0;  // Zero is no limit.
  JobOrder order = JobOrder::kFair;
  // How long the queue may stay below `min_slots` before it preempts others.
  std::optional<Duration> preempt_after;
};

struct SchedulerConfig {
  // One of the names in placement/policies/policies.def.
  std::string policy = "planned";
  Slowdown slowdown;
  // The `delay` policy's wait at each level. The others need none.
  Duration locality_delay = std::chrono::seconds(3);
  // The share of the cluster's slots, and of a job's maps, that second attempts
  // may take at once. Zero turns speculation off.
  double speculation_cap = 0.1;

  Duration worker_expiry = std::chrono::seconds(30);
  // How long recovered jobs wait for the workers known before a restart.
  Duration recovery_grace = std::chrono::seconds(15);
  // How long a job waits for a host that it cannot do without.
  Duration missing_host_timeout = std::chrono::minutes(5);
  // How long workers keep the maps' output of a job that has failed over a map,
  // so that a retry need not make it again.
  Duration keep_map_output = std::chrono::hours(1);

  // If empty, any name makes a queue with the default settings.
  std::map<std::string, QueueSettings> queues;
  std::map<std::string, std::string> rack_of_host;
  // Other names, such as addresses, by which splits know a host.
  std::map<std::string, std::string> host_of_alias;
};

}  // namespace jobtracker

#endif  // SCHEDULER_CONFIG_H_
