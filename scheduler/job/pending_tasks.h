#ifndef SCHEDULER_JOB_PENDING_TASKS_H_
#define SCHEDULER_JOB_PENDING_TASKS_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "absl/container/btree_set.h"
#include "absl/container/flat_hash_map.h"
#include "scheduler/dense_set.h"
#include "scheduler/job/task_in_progress.h"
#include "scheduler/types.h"
#include "scheduler/workers/topology.h"

namespace jobtracker {

// A stage's fresh tasks whose data is on one host.
class HostTasks {
 public:
  HostId host() const { return host_; }
  int32_t count() const { return count_; }
  // The sum of their splits' lengths.
  double length() const { return length_; }
  // Its place among the stage's hosts.
  int32_t number() const { return number_; }
  // Its blocked tasks, which `count` leaves out.
  int32_t blocked() const { return blocked_; }

 private:
  friend class PendingTasks;

  HostId host_ = kNoHost;
  int32_t count_ = 0;
  double length_ = 0;
  int32_t number_ = 0;
  // By how many names the splits know the host.
  int32_t names_ = 1;
  // The next task is at the back. One that has started since it was pushed
  // stays until a search comes across it.
  mutable std::vector<TaskIndex> stack_;

  bool is_missing_ = false;
  int32_t blocked_ = 0;
  // Has all of its blocked tasks, and may have some that no longer are.
  std::vector<TaskIndex> blocked_tasks_;
};

using HostTasksSet = DenseSet<HostTasks, &HostTasks::number>;

// The index of a stage's pending tasks. A fresh task with a split is found by
// where its data is; all others are in one list. No search's cost depends on
// how many tasks are pending. Of a host's tasks, the one with the longest split
// comes first, unless one has just become pending again.
//
// A task is blocked while all of its hosts are missing. No search finds it.
class PendingTasks {
 public:
  // `tasks` must outlive this. `locations` is how many host names their splits
  // use, or nothing if they have no splits.
  PendingTasks(std::span<const TaskInProgress> tasks,
               std::optional<size_t> locations);
  PendingTasks(PendingTasks&&) = default;

  // Says which host each location is. Until then, no task is found by host.
  void BindHosts(std::span<const HostId> hosts);

  // Call these when a task has become pending, and before it ceases to be.
  void Add(TaskIndex task);
  void Remove(TaskIndex task);

  // `host` need not be one of the splits'. Takes time in proportion to the
  // tasks on it.
  void SetMissing(HostId host, bool is_missing);
  // Whether the task has hosts and all are missing. It need not be pending.
  bool LacksHosts(TaskIndex task) const;
  int32_t blocked() const { return blocked_; }

  // The tasks that do not wait for a slot on their data: those that have failed
  // before, and those that have no split.
  const absl::btree_set<TaskIndex>& runnable_anywhere() const {
    return runnable_anywhere_;
  }

  // Whether any split names the host.
  bool Names(HostId host) const { return by_host_.contains(host); }
  // Null if the host has no fresh task.
  const HostTasks* On(HostId host) const;
  const HostTasks& At(LocationIndex location) const {
    return *by_location_[location];
  }
  // The hosts that have fresh tasks.
  const HostTasksSet& hosts() const { return occupied_; }
  // Up to `limit` of those in a rack.
  std::span<const HostTasks* const> HostsIn(RackId rack,
                                            const Topology& topology,
                                            size_t limit) const;

  // Up to `limit` of the host's fresh tasks, the next one last.
  std::span<const TaskIndex> Peek(const HostTasks& host, size_t limit) const;
  TaskIndex Next(const HostTasks& host) const { return Peek(host, 1).front(); }
  // A fresh task whose split names no host.
  std::optional<TaskIndex> NextUnlocated() const;
  // Up to `limit` of all fresh tasks, the next one last. None if all splits are
  // equally long.
  std::span<const TaskIndex> Longest(size_t limit) const {
    return Peek(anywhere_, limit);
  }
  // The sum of the lengths of all pending tasks' splits.
  double length() const { return length_; }

  // Changes whenever a fresh task is added.
  int64_t version() const { return version_; }

  // Searches the host's whole list, so it is only for checks.
  bool IsListed(TaskIndex task, const HostTasks& host) const;

 private:
  bool IsFoundByHost(const TaskInProgress& task) const {
    return have_splits_ && task.is_fresh();
  }
  // Whether `a` is to start after `b`.
  bool IsLater(TaskIndex a, TaskIndex b) const {
    return std::pair(tasks_[a].length(), b) < std::pair(tasks_[b].length(), a);
  }
  // Whether the task is on that host, and all of its others are missing.
  bool HasOnly(TaskIndex task, const HostTasks& host) const;
  void Block(TaskIndex task);
  void Unblock(TaskIndex task);
  // For two names of one host.
  void Merge(HostTasks& from, HostTasks& into);

  const std::span<const TaskInProgress> tasks_;
  const bool have_splits_;
  absl::btree_set<TaskIndex> runnable_anywhere_;
  // Whether each task is fresh and not blocked. Searches pass over many tasks,
  // and looking at each one itself would be a miss in the processor's cache.
  std::vector<bool> is_findable_;
  std::vector<HostTasks> hosts_;
  HostTasks unlocated_;
  // All fresh tasks, if `lengths_differ_`.
  HostTasks anywhere_;
  bool lengths_differ_ = false;
  double length_ = 0;
  std::vector<HostTasks*> by_location_;
  absl::flat_hash_map<HostId, HostTasks*> by_host_;
  HostTasksSet occupied_;
  int64_t version_ = 0;
  int32_t missing_hosts_ = 0;
  int32_t blocked_ = 0;

  // Built when first needed, and again when a host's rack changes.
  mutable absl::flat_hash_map<RackId, std::vector<const HostTasks*>> by_rack_;
  mutable int64_t rack_version_ = -1;
};

}  // namespace jobtracker

#endif  // SCHEDULER_JOB_PENDING_TASKS_H_
