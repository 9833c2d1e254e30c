// What this process may use of its host: no more than the machine has, and no
// more than its cgroups allow, as they do for a container or a systemd unit.

#ifndef WORKER_RESOURCES_HOST_LIMITS_H_
#define WORKER_RESOURCES_HOST_LIMITS_H_

#include <cstdint>
#include <filesystem>
#include <optional>

namespace jobtracker {

// At least 1.
int UsableCores();

// Most of the memory that it may use. The rest is for the worker itself and the
// system.
int64_t DefaultOfferedMemory();

// The most that one of `slots` tasks may sort in, if it has reserved no memory.
// All together get half of what the worker may use, `ulimit` included.
int64_t SortMemoryPerSlot(int slots);

// The most processes and threads that one attempt may have, so that a fork bomb
// leaves enough for the others.
int64_t ProcessesPerAttempt();

// The directory of this process's cgroup, under version 2.
std::optional<std::filesystem::path> OwnCgroup();

}  // namespace jobtracker

#endif  // WORKER_RESOURCES_HOST_LIMITS_H_
