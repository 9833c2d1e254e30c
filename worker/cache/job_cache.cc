#include "worker/cache/job_cache.h"

#include <algorithm>
#include <chrono>
#include <vector>

#include "base/files.h"
#include "base/secrets.h"
#include "base/status.h"
#include "storage/file_system.h"

namespace jobtracker {
namespace {

constexpr size_t kMaxIdleJobs = 16;
constexpr Duration kMaxIdleTime = std::chrono::minutes(1);

}  // namespace

CachedJob::CachedJob(const v1::Launch& launch, std::string directory,
                     OwnerPolicy owners, std::unique_ptr<NodeFileSystems> nodes)
    : directory_(std::move(directory)),
      owners_(owners),
      spec_(launch, owners.runs_as_owner, spool_directory(), std::move(nodes)),
      shipped_files_(launch.job_file(), directory_),
      jvm_localization_(shipped_files_, directory_) {}

CachedJob::~CachedJob() { RemoveDirectory(directory_).IgnoreError(); }

absl::Status CachedJob::FindOwner(JobFileSource& source) {
  ASSIGN_OR_RETURN(const v1::JobSpec* spec, spec_.Get(source));
  return owner_.Get(source, [&] { return owners_.Find(spec->user()); })
      .status();
}

absl::Status CachedJob::RemoveDirectory(const std::string& path) const {
  return owners_.runs_as_owner
             ? JobOwner::OfDirectory(path).RemoveDirectory(path)
             : RemoveTree(path);
}

// The job's own directory is sure to exist only if it was made for its owner.
std::string CachedJob::spool_directory() const {
  return owners_.runs_as_owner ? directory_ : ParentOf(directory_);
}

std::shared_ptr<CachedJob> JobCache::Get(const v1::Launch& launch, Time now) {
  const std::optional key =
      std::tuple(launch.job_file(), launch.job_uuid(), launch.run());
  const MutexLock lock(mutex_);
  const auto found = std::ranges::find(entries_, key, &Entry::key);
  if (found != entries_.end()) {
    entries_.splice(entries_.begin(), entries_, found);
  } else {
    const JobId job =
        ParseAttemptId(launch.attempt_id()).value_or(AttemptId()).task.job;
    // No name is used twice, in case an earlier worker could not remove it.
    entries_.push_front({key, std::make_shared<CachedJob>(
                                  launch, JoinPath(directory_, RandomUuid()),
                                  owners_, make_nodes_(job))});
  }
  entries_.front().last_used = now;
  return entries_.front().job;
}

void JobCache::Invalidate() {
  const MutexLock lock(mutex_);
  for (Entry& entry : entries_) entry.key.reset();
}

void JobCache::Trim(Time now) {
  // Files are removed only after the lock's release.
  std::list<Entry> dropped;
  std::vector<std::shared_ptr<CachedJob>> idle;
  {
    const MutexLock lock(mutex_);
    for (auto next = entries_.begin(); next != entries_.end();) {
      const auto entry = next++;
      if (entry->job.use_count() > 1) {
        entry->last_used = now;
      } else if (!entry->key || idle.size() == kMaxIdleJobs ||
                 now - entry->last_used > kMaxIdleTime) {
        dropped.splice(dropped.end(), entries_, entry);
      } else {
        idle.push_back(entry->job);
      }
    }
  }
  for (const auto& job : idle) job->working_directories().RemoveSpares();
}

}  // namespace jobtracker
