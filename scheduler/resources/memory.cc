// Memory, in mebibytes, so that sums over all pending tasks fit in 64 bits.

#include <cstdint>

#include "scheduler/resources/resource_kind.h"

namespace jobtracker {

const ResourceKind kMemoryKind = {
    .capacity = [](const WorkerInfo& worker) -> int64_t {
      return worker.offered.memory / kBytesPerMemoryUnit;
    },
    .need = [](const JobSettings& job, StageKind stage) -> int64_t {
      return MemoryNeedOf(job.MemoryOf(stage));
    }};

}  // namespace jobtracker
