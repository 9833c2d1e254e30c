#include "scheduler/placement/placement_policy.h"

#include <array>

#include "base/status.h"

namespace jobtracker {
namespace {

struct Entry {
  absl::string_view name;
  std::unique_ptr<PlacementPolicy> (*make)();
};

// By PolicyKind.
constexpr auto kPolicies = std::to_array<Entry>({
    {"planned", MakePlannedPolicy},
    {"delay", MakeDelayPolicy},
    {"greedy", MakeGreedyPolicy},
});

}  // namespace

std::unique_ptr<PlacementPolicy> MakePolicy(PolicyKind kind) {
  return kPolicies[static_cast<size_t>(kind)].make();
}

absl::string_view PolicyName(PolicyKind kind) {
  return kPolicies[static_cast<size_t>(kind)].name;
}

absl::StatusOr<PolicyKind> ParsePolicy(absl::string_view name) {
  for (size_t i = 0; i < kPolicies.size(); ++i) {
    if (kPolicies[i].name == name) return static_cast<PolicyKind>(i);
  }
  return Invalid("'", name, "' is no policy; choose planned, delay or greedy");
}

}  // namespace jobtracker
