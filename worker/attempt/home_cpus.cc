#include "worker/attempt/home_cpus.h"

#include <sched.h>

#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "storage/file_system.h"

namespace jobtracker {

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

void SetHomeCpu(pid_t process, std::optional<int> cpu) {
  cpu_set_t cpus;
  CPU_ZERO(&cpus);
  if (cpu) {
    CPU_SET(*cpu, &cpus);
    sched_setaffinity(process, sizeof(cpus), &cpus);
    return;
  }
  // Threads that it has started meanwhile have inherited its home.
  sched_getaffinity(0, sizeof(cpus), &cpus);
  for (const std::string& thread :
       LocalFileSystem()
           .List(absl::StrCat("/proc/", process, "/task"))
           .value_or(std::vector{absl::StrCat(process)})) {
    sched_setaffinity(std::stoi(thread), sizeof(cpus), &cpus);
  }
}

}  // namespace jobtracker
