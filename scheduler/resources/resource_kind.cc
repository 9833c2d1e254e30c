#include "scheduler/resources/resource_kind.h"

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
      [&](Resource resource) { return KindOf(resource).capacity(worker); });
}

Resources NeedOf(const JobSettings& job, StageKind stage) {
  return Resources::Each(
      [&](Resource resource) { return KindOf(resource).need(job, stage); });
}

Resources HeldDuringCommit(const Resources& held) {
  return Resources::Each([&](Resource resource) {
    return KindOf(resource).is_held_during_commit ? held[resource] : 0;
  });
}

}  // namespace jobtracker
