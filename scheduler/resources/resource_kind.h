#ifndef SCHEDULER_RESOURCES_RESOURCE_KIND_H_
#define SCHEDULER_RESOURCES_RESOURCE_KIND_H_

#include <cstdint>

#include "scheduler/resources/resources.h"
#include "scheduler/types.h"

namespace jobtracker {

// All that the scheduler needs to know of a resource.
struct ResourceKind {
  // How much of it a worker has.
  int64_t (*capacity)(const WorkerInfo& worker);
  // How much of it each task of that stage needs.
  int64_t (*need)(const JobSettings& job, StageKind stage);
};

#define RESOURCE(name) extern const ResourceKind k##name##Kind;
#include "scheduler/resources/resources.def"
#undef RESOURCE

Resources CapacityOf(const WorkerInfo& worker);
Resources NeedOf(const JobSettings& job, StageKind stage);

inline constexpr int64_t kBytesPerMemoryUnit = 1 << 20;
constexpr int64_t MemoryNeedOf(int64_t bytes) {
  return (bytes + kBytesPerMemoryUnit - 1) / kBytesPerMemoryUnit;
}

// These two leave slots out.
Resources ToResources(const Allotment& allotment);
Allotment ToAllotment(const Resources& resources);

// The part of `held` that an attempt keeps while it commits: a step's slot, and
// what its worker says that its processes still have.
Resources HeldDuringCommit(const Resources& held, const Resources& reported);

}  // namespace jobtracker

#endif  // SCHEDULER_RESOURCES_RESOURCE_KIND_H_
