#include "worker/resources/cgroup.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <string>
#include <vector>

#include "absl/memory/memory.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/files.h"
#include "base/status.h"
#include "worker/process/task_user.h"

namespace jobtracker {
namespace {

constexpr const char* kWorkerGroup = "jobtracker-worker";
// Then the worker's process ID, a hyphen and a number.
constexpr absl::string_view kAttemptGroupPrefix = "jobtracker-attempt-";
// The kernel's default weight, and its highest.
constexpr int kCpuWeightPerSlot = 100;
constexpr int kMostCpuWeight = 10'000;
// Busy attempts must not hold up the worker's heartbeats.
constexpr int kCpuWeightOfWorker = 10 * kCpuWeightPerSlot;

absl::Status WriteSetting(const std::filesystem::path& file,
                          const absl::AlphaNum& value) {
  const FilesAsRealUser as_owner;
  ASSIGN_OR_RETURN(const UniqueFd setting, OpenFile(file, O_WRONLY));
  return Annotate(file.native(), WriteAll(setting.get(), value.Piece()));
}

// For a file that only some kernels, or some delegations, have.
absl::Status WriteOptionalSetting(const std::filesystem::path& file,
                                  const absl::AlphaNum& value) {
  return OkIfMissing(WriteSetting(file, value));
}

std::vector<std::string> WordsIn(const std::filesystem::path& file) {
  return absl::StrSplit(ReadFile(file).value_or(""), absl::ByAnyChar(" \n"),
                        absl::SkipEmpty());
}

// In the words of a file whose lines are NAME COUNT.
bool HasHappened(const std::vector<std::string>& events,
                 absl::string_view name) {
  const auto found = std::ranges::find(events, name);
  return events.end() - found > 1 && found[1] != "0";
}

// systemd marks the groups that it delegates. In a container that has a cgroup
// namespace, the top group is the container's own.
bool IsGivenAway(const std::filesystem::path& cgroup) {
  for (const char* name : {"user.delegate", "trusted.delegate"}) {
    char value = 0;
    if (getxattr(cgroup.c_str(), name, &value, 1) == 1 && value == '1')
      return true;
  }
  std::error_code ignored;
  return !std::filesystem::exists(cgroup.parent_path() / "cgroup.procs",
                                  ignored);
}

// Without systemd, an operator delegates a group by starting the worker in it.
// An older systemd does so by giving it to the worker's user.
bool IsWorkersAlone(const std::filesystem::path& cgroup) {
  std::error_code ignored;
  const bool is_systemds =
      getuid() == 0 && std::filesystem::exists("/run/systemd/system", ignored);
  return !is_systemds && WordsIn(cgroup / "cgroup.procs") ==
                             std::vector{absl::StrCat(getpid())};
}

absl::StatusOr<std::filesystem::path> FindDelegatedCgroup() {
  std::filesystem::path cgroup = OwnCgroup().value_or("/");
  // An earlier worker has moved the script that starts this one.
  const bool was_claimed = cgroup.filename() == kWorkerGroup;
  if (was_claimed) cgroup = cgroup.parent_path();
  const std::vector<std::string> controllers =
      WordsIn(cgroup / "cgroup.controllers");
  if (std::ranges::count(controllers, "memory") == 0 ||
      std::ranges::count(controllers, "pids") == 0) {
    return absl::NotFoundError(
        "it has no cgroup v2 with the memory and pids controllers");
  }
  std::error_code ignored;
  const bool is_machines_root =
      !std::filesystem::exists(cgroup / "cgroup.type", ignored);
  if (is_machines_root ||
      !(was_claimed || IsGivenAway(cgroup) || IsWorkersAlone(cgroup))) {
    return absl::PermissionDeniedError(
        absl::StrCat(cgroup.native(), " is not delegated to it"));
  }
  return cgroup;
}

absl::Status MakeCgroupDirectory(const std::filesystem::path& directory) {
  const FilesAsRealUser as_owner;
  if (mkdir(directory.c_str(), 0755) == 0 || errno == EEXIST)
    return absl::OkStatus();
  return ErrnoError(directory.native());
}

}  // namespace

Cgroup::~Cgroup() {
  constexpr int kRemovalTries = 50;
  constexpr int kMillisBetweenTries = 100;
  const FilesAsRealUser as_owner;
  for (int tries = 0; rmdir(directory_.c_str()) != 0 && errno == EBUSY &&
                      tries < kRemovalTries;
       ++tries) {
    // The kernel wakes this file's readers when the group has become empty.
    const auto events = OpenFile(directory_ / "cgroup.events", O_RDONLY);
    if (!events.ok()) return;
    std::array<char, 64> text = {};
    ReadSome(events->get(), text.data(), text.size() - 1).IgnoreError();
    if (!absl::StrContains(text.data(), "populated 1")) continue;
    KillAll();
    pollfd change = {events->get(), POLLPRI};
    poll(&change, 1, kMillisBetweenTries);
  }
}

absl::Status Cgroup::Add(pid_t process) const {
  return WriteSetting(directory_ / "cgroup.procs", process);
}

absl::Status Cgroup::Limit(int64_t memory, int slots) {
  if (std::exchange(memory_, memory) != memory) {
    RETURN_IF_ERROR(WriteSetting(directory_ / "memory.max",
                                 memory > 0 ? absl::StrCat(memory) : "max"));
    // Otherwise an attempt that is over its limit would swap, and go on.
    RETURN_IF_ERROR(WriteOptionalSetting(directory_ / "memory.swap.max",
                                         memory > 0 ? "0" : "max"));
  }
  if (std::exchange(slots_, slots) == slots) return absl::OkStatus();
  return WriteOptionalSetting(
      directory_ / "cpu.weight",
      std::clamp(slots * kCpuWeightPerSlot, kCpuWeightPerSlot, kMostCpuWeight));
}

Cgroup::Events Cgroup::ReadEvents() const {
  const std::vector<std::string> memory = WordsIn(directory_ / "memory.events");
  return {.has_killed = HasHappened(memory, "oom_kill"),
          .has_reached_memory_limit = HasHappened(memory, "oom"),
          .has_refused_fork =
              HasHappened(WordsIn(directory_ / "pids.events"), "max")};
}

// Before Linux 5.14 there is no such file, and the supervisor does it all.
void Cgroup::KillAll() const {
  WriteSetting(directory_ / "cgroup.kill", 1).IgnoreError();
}

absl::StatusOr<std::unique_ptr<DelegatedCgroup>> DelegatedCgroup::Claim() {
  ASSIGN_OR_RETURN(const std::filesystem::path cgroup, FindDelegatedCgroup());
  // A group that passes controllers on may hold no process itself.
  const std::filesystem::path own = cgroup / kWorkerGroup;
  RETURN_IF_ERROR(MakeCgroupDirectory(own));
  for (const std::string& process : WordsIn(cgroup / "cgroup.procs")) {
    WriteSetting(own / "cgroup.procs", process)
        .IgnoreError();  // It may have ended.
  }
  const std::filesystem::path passed_on = cgroup / "cgroup.subtree_control";
  RETURN_IF_ERROR(WriteSetting(passed_on, "+memory +pids"));
  if (WriteSetting(passed_on, "+cpu").ok()) {
    RETURN_IF_ERROR(WriteSetting(own / "cpu.weight", kCpuWeightOfWorker));
  }
  auto claimed = absl::WrapUnique(new DelegatedCgroup(cgroup));
  claimed->RemoveGroupsOfDeadWorkers();
  return claimed;
}

absl::StatusOr<std::unique_ptr<Cgroup>> DelegatedCgroup::MakeGroup() {
  const std::filesystem::path directory =
      directory_ /
      absl::StrCat(kAttemptGroupPrefix, getpid(), "-", ++groups_made_);
  RETURN_IF_ERROR(MakeCgroupDirectory(directory));
  auto group = absl::WrapUnique(new Cgroup(directory, max_processes_));
  RETURN_IF_ERROR(WriteSetting(directory / "pids.max", max_processes_));
  // A pipeline that lost only one of its commands could still exit with 0.
  RETURN_IF_ERROR(WriteSetting(directory / "memory.oom.group", 1));
  return group;
}

void DelegatedCgroup::RemoveGroupsOfDeadWorkers() const {
  std::error_code ignored;
  for (const auto& entry :
       std::filesystem::directory_iterator(directory_, ignored)) {
    const std::string name = entry.path().filename();
    if (!absl::StartsWith(name, kAttemptGroupPrefix)) continue;
    const auto worker = static_cast<pid_t>(
        std::strtol(&name[kAttemptGroupPrefix.size()], nullptr, 10));
    if (worker == getpid() || (kill(worker, 0) != 0 && errno == ESRCH)) {
      const Cgroup removed_when_destroyed(entry.path(), 0);
    }
  }
}

}  // namespace jobtracker
