#include "scheduler/events/out_of_memory.h"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/text.h"
#include "scheduler/cluster/eligibility.h"
#include "scheduler/resources/resource_kind.h"

namespace jobtracker {
namespace {

// In bytes. With more than this, the task would wait for ever.
int64_t MostMemoryFor(const Cluster& cluster, const HeldAttempt& held) {
  const ScheduledStage& stage = *held.stage;
  int64_t most = 0;
  for (const Worker& worker : cluster.workers().all()) {
    if (WasCapableAtFirst(worker, stage) &&
        !IsPinnedElsewhere(worker, stage,
                           stage.stage().IndexOf(held.id.task))) {
      most = std::max(most, worker.capacity()[Resource::kMemory]);
    }
  }
  return most * kBytesPerMemoryUnit;
}

}  // namespace

void OnOutOfMemory(Cluster& cluster, const Worker& worker,
                   const HeldAttempt& held, std::string message) {
  const int64_t limit = held.attempt->memory_limit;
  const int64_t allowed = held.stage->job().settings().max_memory;
  const int64_t next =
      std::min({std::max(2 * limit, held.stage->stage().memory()), allowed,
                MostMemoryFor(cluster, held)});
  AttemptEnd end = {.state = AttemptState::kFailed, .out_of_memory = true};
  std::string sequel;
  if (limit > 0 && next > limit) {
    end.state = AttemptState::kKilled;
    end.raised_memory = next;
    sequel = absl::StrCat("; it is tried again with ", FormatSize(next));
  } else if (limit > 0 && allowed > limit) {
    sequel = "; no worker has more";
  } else if (limit > 0) {
    sequel = allowed > 0 ? "; raise --max-memory"
                         : "; ask for more memory, or give --max-memory";
  }
  // The end of the task's log may follow the first line.
  message.insert(std::min(message.find('\n'), message.size()), sequel);
  end.message = std::move(message);
  cluster.End(worker, held, std::move(end));
}

void LowerMemoryThatFitsNowhere(Cluster& cluster) {
  // A copy, since lowering a stage's memory can take it out of the index.
  for (const auto& [id, stage] : Cluster::Stages(cluster.grown_stages())) {
    if (stage->share().pending_tasks() == 0) continue;
    const int64_t needed = stage->stage().memory();
    int64_t most = 0;
    for (const Worker* worker : cluster.workers().accepting()) {
      if (most >= needed) break;
      if (WasCapableAtFirst(*worker, *stage) && HasTaskFor(*worker, *stage)) {
        most = std::max(
            most, worker->capacity()[Resource::kMemory] * kBytesPerMemoryUnit);
      }
    }
    if (most < needed && most > stage->stage().MemoryKnownTooLittle()) {
      cluster.LowerMemory(*stage, most);
    }
  }
}

}  // namespace jobtracker
