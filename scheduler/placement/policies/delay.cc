// The `delay` policy: delay scheduling, as in Spark and in Hadoop's fair
// scheduler. A job that finds no slot on its data may take one in the same rack
// once it has waited a set time, and any slot after twice that. A launch on its
// data starts the wait over.

#include <algorithm>
#include <memory>

#include "scheduler/placement/placement_policy.h"
#include "scheduler/placement/placer.h"

namespace jobtracker {
namespace {

class DelayPolicy final : public PlacementPolicy {
 public:
  Verdict Place(ScheduledStage& stage, Placer& placer) const override {
    if (placer.LaunchNodeLocal(stage)) return {.launched = true};

    constexpr PlacementReason kReason = PlacementReason::kWaitedLongEnough;
    const Time now = placer.cluster().now();
    const Duration delay = placer.cluster().config().locality_delay;
    const Time since = stage.locality_wait().since().value_or(now);
    if (now < since + delay) return {.ask_again = since + delay};
    if (placer.LaunchRackLocal(stage, kReason)) return {.launched = true};
    // A slot in the right rack would not wake the stage, so it asks often.
    if (now < since + 2 * delay) {
      return {.ask_again = std::min(now + delay / 20, since + 2 * delay)};
    }
    return {placer.LaunchAnywhere(stage, kReason)};
  }
};

}  // namespace

std::unique_ptr<PlacementPolicy> MakeDelayPolicy() {
  return std::make_unique<DelayPolicy>();
}

}  // namespace jobtracker
