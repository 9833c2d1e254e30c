#include "worker/resources/enclosure.h"

#include <algorithm>
#include <utility>

#include "base/limits.h"
#include "base/status.h"

namespace jobtracker {

Enclosure::Enclosure(DelegatedCgroup* delegated, pid_t root, pid_t supervisor)
    : delegated_(delegated),
      own_processes_{root, supervisor},
      tree_(root, supervisor),
      idle_memory_(tree_.Sample(/*exact_above=*/0).memory) {}

absl::Status Enclosure::Renew() {
  if (delegated_ == nullptr) return absl::OkStatus();
  ASSIGN_OR_RETURN(std::unique_ptr<Cgroup> fresh, delegated_->MakeGroup());
  for (const pid_t process : own_processes_)
    RETURN_IF_ERROR(fresh->Add(process));
  cgroup_ = std::move(fresh);
  return absl::OkStatus();
}

absl::Status Enclosure::Limit(const v1::Launch& launch) {
  if (delegated_ == nullptr) return absl::OkStatus();
  if (cgroup_ == nullptr) RETURN_IF_ERROR(Renew());
  return cgroup_->Limit(launch.resources().memory_bytes(), launch.slots());
}

TreeSample Enclosure::Sample(int64_t exact_above) const {
  TreeSample sample = tree_.Sample(SaturatingAdd(exact_above, idle_memory_));
  sample.memory = std::max<int64_t>(sample.memory - idle_memory_, 0);
  return sample;
}

}  // namespace jobtracker
