// In a large cluster, a task or an attempt is hardly ever in the processor's
// cache when it is wanted. Asking for several at once lets those misses
// overlap.

#ifndef SCHEDULER_CLUSTER_PREFETCH_H_
#define SCHEDULER_CLUSTER_PREFETCH_H_

#include <cstddef>

#include "scheduler/cluster/scheduled_job.h"
#include "scheduler/workers/worker.h"

namespace jobtracker {

// The compiler would drop a call of these, since they seem to do nothing.
template <typename T>
[[gnu::always_inline]] inline void PrefetchWhole(const T& object) {
  constexpr size_t kCacheLineBytes = 64;
  const auto* bytes = reinterpret_cast<const char*>(&object);
  for (size_t at = 0; at < sizeof(T); at += kCacheLineBytes) {
    __builtin_prefetch(bytes + at);
  }
  __builtin_prefetch(bytes + sizeof(T) - 1);
}

// With their tasks.
[[gnu::always_inline]] inline void PrefetchAttempts(const Worker& worker) {
  for (const HeldAttempt& held : worker.attempts()) {
    if (held.is_orphan()) continue;
    PrefetchWhole(*held.attempt);
    const Stage& stage = held.stage->stage();
    PrefetchWhole(stage.task(stage.IndexOf(held.id.task)));
  }
}

}  // namespace jobtracker

#endif  // SCHEDULER_CLUSTER_PREFETCH_H_
