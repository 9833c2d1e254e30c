#include "worker/attempt/home_cpus.h"

#include <sched.h>

#include <algorithm>
#include <utility>

#include "base/processes.h"

namespace jobtracker {
namespace {

void ReleaseThreads(pid_t process) {
  cpu_set_t cpus;
  sched_getaffinity(0, sizeof(cpus), &cpus);
  for (const pid_t thread : ThreadsOf(process)) {
    sched_setaffinity(thread, sizeof(cpus), &cpus);
  }
}

}  // namespace

HomeCpus::HomeCpus(int map_slots) {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof(allowed), &allowed) != 0 ||
      CPU_COUNT(&allowed) > map_slots) {
    return;
  }
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &allowed)) attempts_on_cpu_[cpu] = 0;
  }
}

std::optional<int> HomeCpus::Take(std::optional<int> present) {
  const MutexLock lock(mutex_);
  if (attempts_on_cpu_.empty()) return std::nullopt;
  auto& [cpu, attempts] = *std::ranges::min_element(
      attempts_on_cpu_, {}, [present](const auto& entry) {
        return std::pair(entry.second, entry.first != present);
      });
  ++attempts;
  return cpu;
}

void HomeCpus::Release(int cpu) {
  const MutexLock lock(mutex_);
  --attempts_on_cpu_[cpu];
}

void KeepToCpu(pid_t process, int cpu) {
  cpu_set_t cpus;
  CPU_ZERO(&cpus);
  CPU_SET(cpu, &cpus);
  sched_setaffinity(process, sizeof(cpus), &cpus);
}

void ReleaseFromCpu(pid_t process) {
  ReleaseThreads(process);
  for (const pid_t child : ChildrenOf(process)) ReleaseThreads(child);
}

}  // namespace jobtracker
