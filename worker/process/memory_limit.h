#ifndef WORKER_PROCESS_MEMORY_LIMIT_H_
#define WORKER_PROCESS_MEMORY_LIMIT_H_

#include <cstddef>

namespace jobtracker {

// The most that one of `slots` tasks may sort in. Sorting happens inside the
// worker, so all tasks together get half of what the worker may use: the least
// of the machine's memory, its cgroups' limits and its resource limits.
size_t SortMemoryPerSlot(int slots);

}  // namespace jobtracker

#endif  // WORKER_PROCESS_MEMORY_LIMIT_H_
