#include "worker/cache/job_cache.h"

#include <algorithm>
#include <chrono>
#include <filesystem>

#include "absl/strings/str_cat.h"
#include "base/files.h"
#include "storage/file_system.h"

namespace jobtracker {
namespace {

constexpr size_t kMaxIdleJobs = 16;
constexpr Duration kMaxIdleTime = std::chrono::minutes(1);

}  // namespace

CachedJob::CachedJob(const std::string& job_file, std::string directory,
                     std::unique_ptr<NodeFileSystems> nodes)
    : directory_(std::move(directory)),
      spec_(job_file, spool_directory(), std::move(nodes)),
      shipped_files_(job_file, directory_),
      jvm_localization_(shipped_files_, directory_) {}

std::string CachedJob::spool_directory() const {
  return std::filesystem::path(directory_).parent_path();
}

CachedJob::~CachedJob() { RemoveTree(directory_).IgnoreError(); }

std::shared_ptr<CachedJob> JobCache::Get(const v1::Launch& launch, Time now) {
  const std::optional key = std::pair(launch.job_file(), launch.job_uuid());
  const MutexLock lock(mutex_);
  const auto found = std::ranges::find(entries_, key, &Entry::key);
  if (found != entries_.end()) {
    entries_.splice(entries_.begin(), entries_, found);
  } else {
    const JobId job =
        ParseAttemptId(launch.attempt_id()).value_or(AttemptId()).task.job;
    entries_.push_front(
        {key, std::make_shared<CachedJob>(
                  launch.job_file(),
                  JoinPath(directory_, absl::StrCat(++jobs_seen_)),
                  make_nodes_(job))});
  }
  entries_.front().last_used = now;
  return entries_.front().job;
}

void JobCache::Invalidate() {
  const MutexLock lock(mutex_);
  for (Entry& entry : entries_) entry.key.reset();
}

void JobCache::Trim(Time now) {
  // Declared before the lock, so that files are removed after its release.
  std::list<Entry> dropped;
  const MutexLock lock(mutex_);
  size_t idle = 0;
  for (auto next = entries_.begin(); next != entries_.end();) {
    const auto entry = next++;
    if (entry->job.use_count() > 1) {
      entry->last_used = now;
    } else if (!entry->key || ++idle > kMaxIdleJobs ||
               now - entry->last_used > kMaxIdleTime) {
      dropped.splice(dropped.end(), entries_, entry);
    }
  }
}

}  // namespace jobtracker
