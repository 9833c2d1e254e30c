#ifndef SCHEDULER_EXPLAIN_H_
#define SCHEDULER_EXPLAIN_H_

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "scheduler/cluster/cluster.h"
#include "splitmeta/ids.h"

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
  kMissingHosts,
  kPinned,
  kNoEnforcement,
  kNoLabels,
  kTooFewResources,
  kResourcesBusy,
  kWorkerNotAccepting,
  kRunningLimit,
  kPredecessors,
  kPlanning,
  kNoCapabilities,
};

// Why a job waits, as values. proto/text/reasons.h puts them into sentences.
struct Explanation {
  WaitReason reason = WaitReason::kNone;
  // For kTooFewSlots and kQueueLimit: the most slots that a map could have. For
  // kRunningLimit: that limit.
  int64_t slots_available = 0;
  // The stage whose tasks the reason is about.
  StageKind stage = StageKind::kMap;
  // For kTooFewResources and kWorkerNotAccepting: the worker that comes closest
  // to what they need.
  const Worker* largest_worker = nullptr;
  // For kNoCapabilities: what the worker that comes closest lacks.
  Capabilities missing_capabilities;
  std::vector<std::string> avoided_hosts;
  // The hosts that tasks wait for, and how much longer they will.
  std::vector<std::string> missing_hosts;
  Duration fails_in{};
  // For kLocality: the last map that was offered a slot elsewhere, and why it
  // did not take it.
  std::optional<std::pair<TaskIndex, Comparison>> comparison;
  LearnedCosts costs;
};

// The job must be in the scheduler.
Explanation Explain(const Cluster& cluster, const JobId& id);

}  // namespace jobtracker

#endif  // SCHEDULER_EXPLAIN_H_
