#include "scheduler/resources/resource_kind.h"

#include <algorithm>
#include <array>
#include <cstddef>

namespace jobtracker {
namespace {

const ResourceKind& KindOf(Resource resource) {
  static constexpr std::array kKinds = {
#define RESOURCE(name) &k##name##Kind,
#include "scheduler/resources/resources.def"
#undef RESOURCE
  };
  return *kKinds[static_cast<size_t>(resource)];
}

}  // namespace

Resources CapacityOf(const WorkerInfo& worker) {
  return Resources::Each(
      [&](Resource resource) { return KindOf(resource).capacity(worker); },
      NamedUnits(worker.offered.units));
}

Resources NeedOf(const JobSettings& job, StageKind stage) {
  return Resources::Each(
      [&](Resource resource) { return KindOf(resource).need(job, stage); },
      stage == StageKind::kMap ? NamedUnits(job.per_map.units) : NamedUnits());
}

Resources ToResources(const Allotment& allotment) {
  return Resources::Each(
      [&](Resource resource) {
        return resource == Resource::kMemory ? MemoryNeedOf(allotment.memory)
                                             : 0;
      },
      NamedUnits(allotment.units));
}

Allotment ToAllotment(const Resources& resources) {
  constexpr int64_t kMost = INT64_MAX / kBytesPerMemoryUnit;
  return {std::min(resources[Resource::kMemory], kMost) * kBytesPerMemoryUnit,
          resources.units().counts()};
}

Resources HeldDuringCommit(const Resources& held, const Resources& reported) {
  Resources kept = Min(held, reported);
  kept[Resource::kStepSlots] = held[Resource::kStepSlots];
  return kept;
}

}  // namespace jobtracker
