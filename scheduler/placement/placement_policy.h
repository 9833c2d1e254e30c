#ifndef SCHEDULER_PLACEMENT_PLACEMENT_POLICY_H_
#define SCHEDULER_PLACEMENT_PLACEMENT_POLICY_H_

#include <memory>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/time.h"
#include "scheduler/config.h"

namespace jobtracker {

class JobInProgress;
class Round;

// Chooses which of a job's fresh maps runs where, and when one should rather
// wait. Whose turn it is, retries, and maps that have no host to wait for are
// the dispatcher's business.
class PlacementPolicy {
 public:
  struct Verdict {
    bool launched = false;
    // If not launched: the latest time at which to ask again. A slot that comes
    // free on the job's data has it asked sooner.
    Time ask_again = kNever;
  };

  virtual ~PlacementPolicy() = default;

  // Launches one map of `job`, or declines. Some free worker fits the job.
  virtual Verdict Place(JobInProgress& job, Round& round) const = 0;
};

// One in each of *_policy.cc, which say how they work.
std::unique_ptr<PlacementPolicy> MakePlannedPolicy();
std::unique_ptr<PlacementPolicy> MakeDelayPolicy();
std::unique_ptr<PlacementPolicy> MakeGreedyPolicy();

std::unique_ptr<PlacementPolicy> MakePolicy(PolicyKind kind);
absl::string_view PolicyName(PolicyKind kind);
absl::StatusOr<PolicyKind> ParsePolicy(absl::string_view name);

}  // namespace jobtracker

#endif  // SCHEDULER_PLACEMENT_PLACEMENT_POLICY_H_
