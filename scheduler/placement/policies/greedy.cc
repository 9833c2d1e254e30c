// The `greedy` policy, as in Hadoop's default scheduler: never leave a slot
// empty. The job takes a slot on its data if one is free, else one in the same
// rack, else any.

#include <memory>

#include "scheduler/placement/placement_policy.h"
#include "scheduler/placement/placer.h"

namespace jobtracker {
namespace {

class GreedyPolicy final : public PlacementPolicy {
 public:
  Verdict Place(ScheduledStage& stage, Placer& placer) const override {
    return {placer.LaunchClosest(stage, PlacementReason::kClosestFreeSlot)};
  }
};

}  // namespace

std::unique_ptr<PlacementPolicy> MakeGreedyPolicy() {
  return std::make_unique<GreedyPolicy>();
}

}  // namespace jobtracker
