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
  // Whether an attempt keeps it until the attempt is gone from its worker. If
  // not, it comes free once the attempt has only its commit left to do.
  bool is_held_during_commit = false;
};

#define RESOURCE(name) extern const ResourceKind k##name##Kind;
#include "scheduler/resources/resources.def"
#undef RESOURCE

Resources CapacityOf(const WorkerInfo& worker);
Resources NeedOf(const JobSettings& job, StageKind stage);

// The part of `held` that an attempt keeps while it commits.
Resources HeldDuringCommit(const Resources& held);

}  // namespace jobtracker

#endif  // SCHEDULER_RESOURCES_RESOURCE_KIND_H_
