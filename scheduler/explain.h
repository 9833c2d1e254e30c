#ifndef SCHEDULER_EXPLAIN_H_
#define SCHEDULER_EXPLAIN_H_

#include <cstdint>
#include <string>
#include <vector>

#include "scheduler/cluster/cluster.h"

namespace jobtracker {

// As the API's JobExplanation.WaitReason.
enum class WaitReason : uint8_t {
  kNone,
  kNoWorkers,
  kNoRunner,
  kTooFewSlots,
  kRecovering,
  kOutput,
  kQueueLimit,
  kReserved,
  kClusterBusy,
  kLocality,
  kFailedHosts,
  kNoReduceSlots,
};

// Values only; the command line finds the words.
struct Explanation {
  WaitReason reason = WaitReason::kNone;
  int slots_available = 0;
  std::vector<std::string> avoided_hosts;
};

Explanation Explain(const Cluster& cluster, const JobInProgress& job);

}  // namespace jobtracker

#endif  // SCHEDULER_EXPLAIN_H_
