#ifndef WORKER_CACHE_JOB_CACHE_H_
#define WORKER_CACHE_JOB_CACHE_H_

#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <utility>

#include "base/mutex.h"
#include "base/time.h"
#include "jobtracker/v1/worker_service.pb.h"
#include "splitmeta/ids.h"
#include "worker/cache/cached_spec.h"
#include "worker/cache/jvm_localization.h"
#include "worker/cache/shipped_files.h"
#include "worker/cache/spare_directories.h"
#include "worker/cache/working_directories.h"
#include "worker/process/job_owner.h"

namespace jobtracker {

// What one job's attempts on this worker share. Each part is fetched by the
// first attempt to need it, and is thread-safe.
class CachedJob : public std::enable_shared_from_this<CachedJob> {
 public:
  // `launch` is the first of its attempts.
  CachedJob(const v1::Launch& launch, std::string directory,
            OwnerPolicy owners = {},
            std::unique_ptr<NodeFileSystems> nodes = nullptr);
  // Removes the directory.
  ~CachedJob();

  // Only after spec().Get has succeeded. kPermissionDenied if the job cannot
  // run on this worker.
  absl::Status FindOwner(JobFileSource& source);
  // Only after that has succeeded.
  const JobOwner& owner() const { return owner_.loaded(); }
  // For one that owner() has made, if any.
  absl::Status RemoveDirectory(const std::string& path) const;

  const std::string& directory() const { return directory_; }
  // Output for a remote file system waits here until it is sent.
  std::string spool_directory() const;
  CachedSpec& spec() { return spec_; }
  ShippedFiles& shipped_files() { return shipped_files_; }
  JvmLocalization& jvm_localization() { return jvm_localization_; }
  // In the job's output.
  SpareDirectories& spare_fences() { return spare_fences_; }
  WorkingDirectories& working_directories() { return working_directories_; }

 private:
  const std::string directory_;
  const OwnerPolicy owners_;
  LazyValue<JobOwner> owner_;
  CachedSpec spec_;
  ShippedFiles shipped_files_;
  JvmLocalization jvm_localization_;
  SpareDirectories spare_fences_;
  WorkingDirectories working_directories_;
};

// The jobs that a worker has run lately. Thread-safe.
class JobCache {
 public:
  using NodesFactory =
      std::function<std::unique_ptr<NodeFileSystems>(const JobId&)>;

  JobCache(std::string directory, NodesFactory make_nodes,
           OwnerPolicy owners = {})
      : directory_(std::move(directory)),
        make_nodes_(std::move(make_nodes)),
        owners_(owners) {}

  // Two trackers can issue the same job ID, so the job's UUID counts too. So
  // does its run, since each has its own secrets.
  std::shared_ptr<CachedJob> Get(const v1::Launch& launch, Time now);
  // Makes later calls of Get fetch every job again.
  void Invalidate();
  // Drops the jobs that have not been used for a while, or that are too many.
  // Removing their files may be slow, but blocks no other call.
  void Trim(Time now);

 private:
  struct Entry {
    // The job file, the UUID and the run. None after Invalidate.
    std::optional<std::tuple<std::string, std::string, int32_t>> key;
    std::shared_ptr<CachedJob> job;
    Time last_used;
  };

  const std::string directory_;
  const NodesFactory make_nodes_;
  const OwnerPolicy owners_;
  Mutex mutex_;
  std::list<Entry> entries_ ABSL_GUARDED_BY(mutex_);  // Most recent first.
};

}  // namespace jobtracker

#endif  // WORKER_CACHE_JOB_CACHE_H_
