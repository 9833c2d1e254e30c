// Limits that the kernel enforces, through version 2 of cgroups.

#ifndef WORKER_RESOURCES_CGROUP_H_
#define WORKER_RESOURCES_CGROUP_H_

#include <sys/types.h>

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "worker/resources/host_limits.h"

namespace jobtracker {

// A group for the processes of one attempt at a time.
class Cgroup {
 public:
  // What the kernel has done to keep the group within its limits.
  struct Events {
    bool has_killed = false;
    // If not, it killed them because the host or the worker was short.
    bool has_reached_memory_limit = false;
    bool has_refused_fork = false;
  };

  Cgroup(const Cgroup&) = delete;
  Cgroup& operator=(const Cgroup&) = delete;
  // Kills what is left in it, and removes it.
  ~Cgroup();

  absl::Status Add(pid_t process) const;
  // `memory` is in bytes, and zero is no limit. Each slot gives the same share
  // of the CPU.
  absl::Status Limit(int64_t memory, int slots);
  int64_t max_processes() const { return max_processes_; }
  Events ReadEvents() const;
  void KillAll() const;

 private:
  friend class DelegatedCgroup;

  Cgroup(std::filesystem::path directory, int64_t max_processes)
      : directory_(std::move(directory)), max_processes_(max_processes) {}

  const std::filesystem::path directory_;
  const int64_t max_processes_;
  int64_t memory_ = 0;
  int slots_ = 1;
};

// The cgroup that was delegated to the worker. Nothing outside it is changed.
// Thread-safe.
class DelegatedCgroup {
 public:
  // Moves the worker into a group of its own beneath it, so that it can pass
  // its controllers on. An error says why the worker has no such cgroup.
  static absl::StatusOr<std::unique_ptr<DelegatedCgroup>> Claim();

  // It has a limit on processes, and none on memory.
  absl::StatusOr<std::unique_ptr<Cgroup>> MakeGroup();

 private:
  explicit DelegatedCgroup(std::filesystem::path directory)
      : directory_(std::move(directory)) {}

  void RemoveGroupsOfDeadWorkers() const;

  const std::filesystem::path directory_;
  const int64_t max_processes_ = ProcessesPerAttempt();
  std::atomic<int64_t> groups_made_ = 0;
};

}  // namespace jobtracker

#endif  // WORKER_RESOURCES_CGROUP_H_
