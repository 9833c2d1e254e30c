#include "worker/resources/allocator.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/status.h"

namespace jobtracker {

Allocator::Holding::~Holding() {
  allocator_.reserved_memory_ -= memory_;
  const MutexLock lock(allocator_.mutex_);
  for (const std::string* unit : units_) allocator_.held_units_.erase(unit);
}

absl::StatusOr<std::unique_ptr<Allocator::Holding>> Allocator::Take(
    const v1::Resources& needed) {
  constexpr const char* kVisibleGpus = "CUDA_VISIBLE_DEVICES";
  reserved_memory_ += needed.memory_bytes();
  std::unique_ptr<Holding> holding(new Holding(*this, needed.memory_bytes()));
  Environment& variables = holding->variables_;
  if (offer_.units.contains(kGpuResource)) variables[kVisibleGpus] = "";
  for (const auto& [resource, count] : needed.units()) {
    std::string& units = variables["jobtracker_resource_" + resource];
    units = absl::StrCat(count);
    if (const auto named = offer_.unit_names.find(resource);
        named != offer_.unit_names.end()) {
      ASSIGN_OR_RETURN(
          units, Annotate(resource, TakeUnits(named->second, count, *holding)));
    }
    if (resource == kGpuResource) variables[kVisibleGpus] = units;
  }
  return holding;
}

absl::StatusOr<std::string> Allocator::TakeUnits(
    const std::vector<std::string>& names, int64_t count, Holding& holding) {
  std::vector<absl::string_view> taken;
  const MutexLock lock(mutex_);
  for (const std::string& name : names) {
    if (std::ssize(taken) == count) break;
    if (!held_units_.insert(&name).second) continue;
    holding.units_.push_back(&name);
    taken.emplace_back(name);
  }
  if (std::ssize(taken) == count) return absl::StrJoin(taken, ",");
  return absl::FailedPreconditionError("its worker has too few units free");
}

}  // namespace jobtracker
