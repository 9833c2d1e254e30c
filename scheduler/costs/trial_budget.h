#ifndef SCHEDULER_COSTS_TRIAL_BUDGET_H_
#define SCHEDULER_COSTS_TRIAL_BUDGET_H_

#include <algorithm>
#include <cstdint>

#include "base/time.h"

namespace jobtracker {

// A job that never reads remote data would never learn that doing so is, or has
// become, cheap. So now and then a map leaves its data as a trial. This keeps
// what trials lose to a part of the time that waiting takes, and to a smaller
// part the more remote maps have gone as expected.
struct TrialBudget {
  static constexpr int32_t kMostMapsCounted = 12;
  static constexpr double kWaitPerMap = 8;

  void CountRemoteMap() {
    remote_maps = std::min(remote_maps + 1, kMostMapsCounted);
  }
  // `waiting` is a wait that is not yet in `waited`. Both are in seconds.
  bool Allows(double loss, double waiting) const {
    return ToSeconds(waited) + waiting > loss * (1 + kWaitPerMap * remote_maps);
  }

  // How long jobs have waited for slots on their data since a map last left it.
  Duration waited{};
  // Those that have ended or become overdue since one last turned out far
  // quicker than expected.
  int32_t remote_maps = 0;
};

}  // namespace jobtracker

#endif  // SCHEDULER_COSTS_TRIAL_BUDGET_H_
