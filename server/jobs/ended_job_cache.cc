#include "server/jobs/ended_job_cache.h"

#include <algorithm>

#include "base/clock.h"
#include "base/status.h"

namespace jobtracker {
namespace {

// Each large build takes a core and much memory.
constexpr int64_t kLargeJobTasks = 20'000;
constexpr int kMaxLargeBuilds = 2;
// Each waiting caller holds a thread that could serve another call.
constexpr int kMaxCallersWaiting = 100;
constexpr size_t kMaxCachedJobs = 256;
constexpr int64_t kMaxCachedTasks = 20'000'000;

}  // namespace

absl::StatusOr<EndedJobCache::Job> EndedJobCache::Get(
    const Key& key, int64_t tasks,
    absl::FunctionRef<absl::StatusOr<Job>()> build) {
  ASSIGN_OR_RETURN(Job found, FindOrBegin(key, tasks));
  if (found != nullptr) return found;
  absl::StatusOr<Job> built = build();
  Finish(key, built.value_or(nullptr));
  return built;
}

void EndedJobCache::ForgetUnusedSince(Time time) {
  std::vector<Job> unused;  // Freed after the lock is released.
  const MutexLock lock(mutex_);
  for (auto entry = entries_.begin(); entry != entries_.end();) {
    if (entry->second.job != nullptr && entry->second.last_use < time) {
      unused.push_back(std::move(entry->second.job));
      entry = entries_.erase(entry);
    } else {
      ++entry;
    }
  }
}

absl::StatusOr<EndedJobCache::Job> EndedJobCache::FindOrBegin(const Key& key,
                                                              int64_t tasks) {
  const bool is_large = tasks >= kLargeJobTasks;
  const MutexLock lock(mutex_);
  while (true) {
    const auto found = entries_.find(key);
    if (found != entries_.end() && found->second.job != nullptr) {
      found->second.last_use = Now();
      return found->second.job;
    }
    if (found == entries_.end() &&
        (!is_large || large_builds_ < kMaxLargeBuilds)) {
      entries_[key].tasks = tasks;
      if (is_large) ++large_builds_;
      return nullptr;
    }
    if (is_large && callers_waiting_ >= kMaxCallersWaiting) {
      return absl::UnavailableError(
          absl::StrCat("at the limit of ", kMaxCallersWaiting,
                       " calls that wait for ended jobs to be read"));
    }
    ++callers_waiting_;
    built_.wait(mutex_);
    --callers_waiting_;
  }
}

std::vector<EndedJobCache::Job> EndedJobCache::Finish(const Key& key, Job job) {
  const MutexLock lock(mutex_);
  built_.notify_all();
  Entry& finished = entries_.at(key);
  if (finished.tasks >= kLargeJobTasks) --large_builds_;
  if (job == nullptr) {
    entries_.erase(key);
    return {};
  }
  finished.job = std::move(job);
  finished.last_use = Now();

  int64_t tasks = 0;
  std::vector<std::pair<Time, Key>> others;
  for (const auto& [other, entry] : entries_) {
    tasks += entry.tasks;
    if (entry.job != nullptr && other != key) {
      others.emplace_back(entry.last_use, other);
    }
  }
  std::ranges::sort(others);
  std::vector<Job> dropped;
  for (const auto& [last_use, other] : others) {
    if (tasks <= kMaxCachedTasks && entries_.size() <= kMaxCachedJobs) break;
    Entry entry = std::move(entries_.extract(other).mapped());
    tasks -= entry.tasks;
    dropped.push_back(std::move(entry.job));
  }
  return dropped;
}

}  // namespace jobtracker
