#ifndef SCHEDULER_PLACEMENT_PLACEMENT_POLICY_H_
#define SCHEDULER_PLACEMENT_PLACEMENT_POLICY_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/time.h"

namespace jobtracker {

class Placer;
class ScheduledStage;

// Chooses which of a stage's fresh maps runs where, and when one should rather
// wait. The order of the stages, retries, and maps that have no host to wait
// for are the dispatcher's business.
class PlacementPolicy {
 public:
  struct Verdict {
    bool launched = false;
    // If not launched: the latest time at which to ask again. A slot that comes
    // free on the stage's data has it asked sooner.
    Time ask_again = kNever;
  };

  virtual ~PlacementPolicy() = default;

  // Launches one map of `stage`, or declines. Some free worker fits the stage.
  virtual Verdict Place(ScheduledStage& stage, Placer& placer) const = 0;
};

#define POLICY(name, make) std::unique_ptr<PlacementPolicy> make();
#include "scheduler/placement/policies/policies.def"
#undef POLICY

std::vector<std::string> PolicyNames();
// Such as "planned, delay or greedy".
std::string ListPolicies();
// Returns the name if it is a policy's.
absl::StatusOr<std::string> ParsePolicy(absl::string_view name);
// `name` must be a policy's.
std::unique_ptr<PlacementPolicy> MakePolicy(absl::string_view name);

}  // namespace jobtracker

#endif  // SCHEDULER_PLACEMENT_PLACEMENT_POLICY_H_
