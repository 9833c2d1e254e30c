#include "worker/process/memory_limit.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <string>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "base/files.h"

namespace jobtracker {
namespace {

// The lowest limit of a cgroup and its ancestors, each of which has its limit
// in `file`.
size_t LimitOfCgroup(const std::filesystem::path& mount,
                     const std::filesystem::path& cgroup, const char* file) {
  size_t lowest = SIZE_MAX;
  for (std::filesystem::path part = cgroup.relative_path();;
       part = part.parent_path()) {
    size_t limit = 0;
    if (absl::SimpleAtoi(ReadFile(mount / part / file).value_or(""), &limit)) {
      lowest = std::min(lowest, limit);
    }
    if (part.empty()) return lowest;
  }
}

size_t MemoryLimit() {
  size_t lowest =
      static_cast<size_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  for (const auto resource : {RLIMIT_DATA, RLIMIT_AS}) {
    rlimit limit = {};
    if (getrlimit(resource, &limit) == 0) {
      lowest = std::min<size_t>(lowest, limit.rlim_cur);
    }
  }
  // Each line is ID:CONTROLLERS:PATH. Version 2 names no controllers.
  const std::string cgroups = ReadFile("/proc/self/cgroup").value_or("");
  for (const absl::string_view line : absl::StrSplit(cgroups, '\n')) {
    const std::vector<std::string> fields =
        absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (fields.size() < 3) continue;
    if (fields[1].empty()) {
      lowest = std::min(
          lowest, LimitOfCgroup("/sys/fs/cgroup", fields[2], "memory.max"));
    } else if (fields[1] == "memory") {
      lowest =
          std::min(lowest, LimitOfCgroup("/sys/fs/cgroup/memory", fields[2],
                                         "memory.limit_in_bytes"));
    }
  }
  return lowest;
}

}  // namespace

size_t SortMemoryPerSlot(int slots) {
  constexpr size_t kLeast = 1 << 20;
  return std::max(kLeast, MemoryLimit() / 2 / std::max(slots, 1));
}

}  // namespace jobtracker
