#include "scheduler/job/pending_tasks.h"

#include <algorithm>
#include <functional>
#include <utility>

namespace jobtracker {
namespace {

// Drops what is no longer `valid` from the back of `items`, until `limit` valid
// ones stand there, and returns those. Each item is dropped once, so the cost
// is `limit` on average.
template <typename T, typename Predicate>
std::span<const T> ValidTail(std::vector<T>& items, size_t limit,
                             Predicate valid) {
  size_t kept = 0;
  size_t unread = items.size();
  while (unread > 0 && kept < limit) {
    const T item = items[--unread];
    // Without a branch, which the processor could not predict.
    items[items.size() - kept - 1] = item;
    kept += valid(item) ? 1 : 0;
  }
  items.erase(items.begin() + unread, items.end() - kept);
  return std::span<const T>(items).last(kept);
}

}  // namespace

PendingTasks::PendingTasks(std::span<const TaskInProgress> tasks,
                           std::optional<size_t> locations)
    : tasks_(tasks),
      have_splits_(locations.has_value()),
      is_findable_(tasks.size()),
      hosts_(locations.value_or(0)) {
  by_location_.reserve(hosts_.size());
  occupied_.Reserve(hosts_.size());
  for (HostTasks& host : hosts_) {
    host.number_ = static_cast<int32_t>(by_location_.size());
    by_location_.push_back(&host);
  }
  std::vector<TaskIndex> last_first;
  for (auto task = static_cast<TaskIndex>(tasks.size()); task-- > 0;) {
    if (tasks[task].state != TaskState::kPending) continue;
    last_first.push_back(task);
    lengths_differ_ |= tasks[task].length() != tasks.front().length();
  }
  if (lengths_differ_) {
    std::ranges::stable_sort(last_first, {}, [tasks](TaskIndex task) {
      return tasks[task].length();
    });
  }
  for (const TaskIndex task : last_first) Add(task);
  for (HostTasks& host : hosts_) host.stack_.shrink_to_fit();
  anywhere_.stack_.shrink_to_fit();
}

void PendingTasks::BindHosts(std::span<const HostId> hosts) {
  by_host_.reserve(hosts.size());
  for (size_t location = 0; location < hosts.size(); ++location) {
    HostTasks& named = hosts_[location];
    named.host_ = hosts[location];
    const auto [first, is_first] = by_host_.try_emplace(named.host_, &named);
    by_location_[location] = first->second;
    if (!is_first) Merge(named, *first->second);
  }
}

void PendingTasks::Add(TaskIndex task) {
  length_ += tasks_[task].length();
  if (LacksHosts(task)) {
    Block(task);
    return;
  }
  if (!IsFoundByHost(tasks_[task])) {
    runnable_anywhere_.insert(task);
    return;
  }
  ++version_;
  is_findable_[task] = true;
  const auto locations = tasks_[task].split.locations;
  if (lengths_differ_) anywhere_.stack_.push_back(task);
  if (locations.empty()) unlocated_.stack_.push_back(task);
  for (const LocationIndex location : locations) {
    HostTasks& host = *by_location_[location];
    host.stack_.push_back(task);
    host.length_ += tasks_[task].length();
    if (host.count_++ == 0) {
      occupied_.Insert(host);
      rack_version_ = -1;
    }
  }
}

void PendingTasks::Remove(TaskIndex task) {
  length_ -= tasks_[task].length();
  if (LacksHosts(task)) {
    Unblock(task);
    return;
  }
  if (!IsFoundByHost(tasks_[task])) {
    runnable_anywhere_.erase(task);
    return;
  }
  is_findable_[task] = false;
  for (const LocationIndex location : tasks_[task].split.locations) {
    HostTasks& host = *by_location_[location];
    host.length_ -= tasks_[task].length();
    if (--host.count_ == 0) occupied_.Erase(host);
  }
}

void PendingTasks::SetMissing(HostId host, bool is_missing) {
  const auto found = by_host_.find(host);
  if (found == by_host_.end() || found->second->is_missing_ == is_missing) {
    return;
  }
  HostTasks& changed = *found->second;
  // The tasks that have no other host. Each is to be blocked, or unblocked.
  std::vector<TaskIndex> moved;
  const auto move_if_only_here = [&](TaskIndex task) {
    if (tasks_[task].state != TaskState::kPending) return true;
    if (!HasOnly(task, changed)) return false;
    moved.push_back(task);
    return true;
  };
  std::erase_if(changed.stack_, move_if_only_here);
  std::ranges::for_each(runnable_anywhere_, move_if_only_here);
  std::ranges::for_each(std::exchange(changed.blocked_tasks_, {}),
                        move_if_only_here);
  std::ranges::sort(moved, std::bind_front(&PendingTasks::IsLater, this));
  moved.erase(std::ranges::unique(moved).begin(), moved.end());

  for (const TaskIndex task : moved) Remove(task);
  changed.is_missing_ = is_missing;
  missing_hosts_ += is_missing ? 1 : -1;
  for (const TaskIndex task : moved) Add(task);
}

bool PendingTasks::LacksHosts(TaskIndex task) const {
  if (missing_hosts_ == 0) return false;
  const auto locations = tasks_[task].split.locations;
  return !locations.empty() &&
         std::ranges::all_of(locations, [this](LocationIndex location) {
           return At(location).is_missing_;
         });
}

bool PendingTasks::HasOnly(TaskIndex task, const HostTasks& host) const {
  bool is_on_host = false;
  for (const LocationIndex location : tasks_[task].split.locations) {
    if (&At(location) == &host) {
      is_on_host = true;
    } else if (!At(location).is_missing_) {
      return false;
    }
  }
  return is_on_host;
}

const HostTasks* PendingTasks::On(HostId host) const {
  const auto found = by_host_.find(host);
  if (found == by_host_.end() || found->second->count_ == 0) return nullptr;
  return found->second;
}

std::span<const HostTasks* const> PendingTasks::HostsIn(
    RackId rack, const Topology& topology, size_t limit) const {
  if (rack_version_ != topology.rack_version()) {
    rack_version_ = topology.rack_version();
    by_rack_.clear();
    for (const HostTasks* host : occupied_) {
      by_rack_[topology.rack(host->host_)].push_back(host);
    }
  }
  const auto found = by_rack_.find(rack);
  if (found == by_rack_.end()) return {};
  return ValidTail(found->second, limit,
                   [](const HostTasks* host) { return host->count_ > 0; });
}

std::span<const TaskIndex> PendingTasks::Peek(const HostTasks& host,
                                              size_t limit) const {
  return ValidTail(host.stack_, limit, [this](TaskIndex task) {
    return static_cast<bool>(is_findable_[task]);
  });
}

std::optional<TaskIndex> PendingTasks::NextUnlocated() const {
  const std::span<const TaskIndex> next = Peek(unlocated_, 1);
  if (next.empty()) return std::nullopt;
  return next.front();
}

bool PendingTasks::IsListed(TaskIndex task, const HostTasks& host) const {
  return is_findable_[task] && std::ranges::count(host.stack_, task) > 0;
}

void PendingTasks::Block(TaskIndex task) {
  ++blocked_;
  for (const LocationIndex location : tasks_[task].split.locations) {
    HostTasks& host = *by_location_[location];
    host.blocked_tasks_.push_back(task);
    ++host.blocked_;
  }
}

void PendingTasks::Unblock(TaskIndex task) {
  --blocked_;
  for (const LocationIndex location : tasks_[task].split.locations) {
    --by_location_[location]->blocked_;
  }
}

void PendingTasks::Merge(HostTasks& from, HostTasks& into) {
  // Keeping the tasks in order takes a pass over them for each name. This runs
  // on the scheduler's thread, so those of any further names are only appended.
  constexpr int kNamesKeptInOrder = 4;
  const std::vector<TaskIndex> tasks = std::exchange(from.stack_, {});
  into.stack_.insert(into.stack_.end(), tasks.begin(), tasks.end());
  if (++into.names_ <= kNamesKeptInOrder) {
    std::ranges::inplace_merge(into.stack_,
                               into.stack_.end() - std::ssize(tasks),
                               std::bind_front(&PendingTasks::IsLater, this));
  }
  into.count_ += std::exchange(from.count_, 0);
  into.length_ += std::exchange(from.length_, 0);
  occupied_.Erase(from);
  occupied_.Set(into, into.count_ > 0);
}

}  // namespace jobtracker
