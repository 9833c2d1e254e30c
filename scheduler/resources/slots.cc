// The three kinds of slot.

#include <cstdint>

#include "scheduler/resources/resource_kind.h"

namespace jobtracker {

const ResourceKind kMapSlotsKind = {
    .capacity = [](const WorkerInfo& worker) -> int64_t {
      return worker.map_slots;
    },
    .need = [](const JobSettings& job, StageKind stage) -> int64_t {
      return stage == StageKind::kMap ? job.slots_per_map : 0;
    }};

// Reduces have slots of their own, so that one which waits for maps cannot keep
// those maps from running.
const ResourceKind kReduceSlotsKind = {
    .capacity = [](const WorkerInfo& worker) -> int64_t {
      return worker.reduce_slots;
    },
    .need = [](const JobSettings&, StageKind stage) -> int64_t {
      return stage == StageKind::kReduce ? 1 : 0;
    }};

// So have steps, so that a busy cluster does not delay a job's start or end.
// Every worker has four. Only the tracker counts them.
const ResourceKind kStepSlotsKind = {
    .capacity = [](const WorkerInfo&) -> int64_t { return 4; },
    .need = [](const JobSettings&, StageKind stage) -> int64_t {
      return IsStep(stage) ? 1 : 0;
    }};

}  // namespace jobtracker
