#include "scheduler/placement/placement_policy.h"

#include <algorithm>
#include <array>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/status.h"

namespace jobtracker {
namespace {

struct NamedPolicy {
  absl::string_view name;
  std::unique_ptr<PlacementPolicy> (*make)();
};

constexpr std::array kPolicies = {
#define POLICY(name, make) NamedPolicy{name, make},
#include "scheduler/placement/policies/policies.def"
#undef POLICY
};

}  // namespace

std::vector<std::string> PolicyNames() {
  std::vector<std::string> names;
  for (const NamedPolicy& policy : kPolicies) names.emplace_back(policy.name);
  return names;
}

std::string ListPolicies() {
  const std::vector<std::string> names = PolicyNames();
  return absl::StrCat(absl::StrJoin(names.begin(), names.end() - 1, ", "),
                      " or ", names.back());
}

absl::StatusOr<std::string> ParsePolicy(absl::string_view name) {
  if (std::ranges::count(kPolicies, name, &NamedPolicy::name) == 0) {
    return Invalid("'", name, "' is no policy; choose ", ListPolicies());
  }
  return std::string(name);
}

std::unique_ptr<PlacementPolicy> MakePolicy(absl::string_view name) {
  return std::ranges::find(kPolicies, name, &NamedPolicy::name)->make();
}

}  // namespace jobtracker
