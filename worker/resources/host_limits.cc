#include "worker/resources/host_limits.h"

#include <sched.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <sstream>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_split.h"
#include "base/files.h"

namespace jobtracker {
namespace {

constexpr const char* kCgroupMount = "/sys/fs/cgroup";

// This process's cgroup in version 1's hierarchy for `controller`, or in
// version 2's if that is empty.
std::optional<std::filesystem::path> CgroupFor(absl::string_view controller) {
  // Each line is ID:CONTROLLERS:PATH. Version 2 names no controllers.
  const std::string lines = ReadFile("/proc/self/cgroup").value_or("");
  for (const absl::string_view line : absl::StrSplit(lines, '\n')) {
    const std::vector<std::string> fields =
        absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (fields.size() < 3) continue;
    for (const absl::string_view name : absl::StrSplit(fields[1], ',')) {
      if (name == controller) {
        return std::filesystem::path(fields[2]).relative_path();
      }
    }
  }
  return std::nullopt;
}

// The number that a file starts with. Infinity for "max", -1 or no such file.
double LimitIn(const std::filesystem::path& file) {
  const double limit =
      std::strtod(ReadFile(file).value_or("").c_str(), nullptr);
  return limit > 0 ? limit : HUGE_VAL;
}

// The lowest `limit_of(directory)` among the cgroup and its ancestors.
double LowestLimit(
    absl::string_view controller,
    absl::FunctionRef<double(const std::filesystem::path&)> limit_of) {
  const std::filesystem::path mount =
      std::filesystem::path(kCgroupMount) / std::string(controller);
  double lowest = HUGE_VAL;
  for (auto part = CgroupFor(controller); part; part = part->parent_path()) {
    lowest = std::min(lowest, limit_of(mount / *part));
    if (part->empty()) break;
  }
  return lowest;
}

double LowestLimitIn(absl::string_view controller, const char* file) {
  return LowestLimit(controller, [file](const std::filesystem::path& cgroup) {
    return LimitIn(cgroup / file);
  });
}

double UsableMemory() {
  return std::min(
      {static_cast<double>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)),
       LowestLimitIn("", "memory.max"),
       LowestLimitIn("memory", "memory.limit_in_bytes")});
}

// Both versions give a quota of CPU time for each period.
double CoresInVersion1(const std::filesystem::path& cgroup) {
  const double quota = LimitIn(cgroup / "cpu.cfs_quota_us");
  return std::isinf(quota) ? quota
                           : quota / LimitIn(cgroup / "cpu.cfs_period_us");
}

double CoresInVersion2(const std::filesystem::path& cgroup) {
  std::istringstream text(ReadFile(cgroup / "cpu.max").value_or(""));
  double quota = 0;
  double period = 0;
  return text >> quota >> period ? quota / period : HUGE_VAL;
}

}  // namespace

int UsableCores() {
  cpu_set_t allowed;
  const int cores = sched_getaffinity(0, sizeof(allowed), &allowed) == 0
                        ? CPU_COUNT(&allowed)
                        : get_nprocs();
  return static_cast<int>(std::ceil(
      std::min({static_cast<double>(cores), LowestLimit("", CoresInVersion2),
                LowestLimit("cpu", CoresInVersion1)})));
}

int64_t DefaultOfferedMemory() {
  constexpr double kOfferedShare = 0.9;
  return static_cast<int64_t>(UsableMemory() * kOfferedShare) >> 20 << 20;
}

int64_t SortMemoryPerSlot(int slots) {
  constexpr int64_t kLeast = 1 << 20;
  auto usable = static_cast<rlim_t>(UsableMemory());
  for (const auto resource : {RLIMIT_DATA, RLIMIT_AS}) {
    rlimit limit = {};
    if (getrlimit(resource, &limit) == 0)
      usable = std::min(usable, limit.rlim_cur);
  }
  return std::max(kLeast,
                  static_cast<int64_t>(usable) / 2 / std::max(slots, 1));
}

int64_t ProcessesPerAttempt() {
  // The kernel's limit on threads counts only their stacks, and that many
  // processes would not fit in its memory.
  const double usable = std::min(
      {LowestLimitIn("", "pids.max"), LimitIn("/proc/sys/kernel/pid_max"),
       LimitIn("/proc/sys/kernel/threads-max") / 4, 0x1p22});
  return static_cast<int64_t>(usable / 4);
}

std::optional<std::filesystem::path> OwnCgroup() {
  const std::optional<std::filesystem::path> cgroup = CgroupFor("");
  if (!cgroup) return std::nullopt;
  return cgroup->empty() ? kCgroupMount : kCgroupMount / *cgroup;
}

}  // namespace jobtracker
