#ifndef WORKER_CACHE_JOB_CACHE_H_
#define WORKER_CACHE_JOB_CACHE_H_

#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "base/mutex.h"
#include "base/time.h"
#include "jobtracker/jvm/jvm.pb.h"
#include "jobtracker/v1/worker_service.pb.h"
#include "splitmeta/input_split.h"
#include "storage/file_systems.h"

namespace jobtracker {

// The attempt on whose behalf a job's files are fetched.
class JobFileSource {
 public:
  virtual ~JobFileSource() = default;

  // Reads from the tracker.
  virtual absl::StatusOr<v1::ReadJobFileResponse> Fetch(const std::string& file,
                                                        int64_t offset) = 0;
  // Calls `is_over`, which should block for a moment, until it returns true.
  // The time does not count against the attempt. An error means that the
  // attempt is to stop.
  virtual absl::Status Await(absl::FunctionRef<bool()> is_over) = 0;
};

// Lets one attempt at a time do some slow work. Unlike with a mutex, those that
// wait can be stopped, and do not time out.
class Turnstile {
 public:
  absl::Status Pass(JobFileSource& attempt,
                    absl::FunctionRef<absl::Status()> work);

 private:
  bool TryEnter(Duration patience);

  Mutex mutex_;
  CondVar left_;
  bool is_taken_ ABSL_GUARDED_BY(mutex_) = false;
};

// What a worker has fetched of one job. Each part is fetched once, by the first
// attempt to need it. Thread-safe.
class CachedJob : public std::enable_shared_from_this<CachedJob> {
 public:
  CachedJob(std::string job_file, std::string directory)
      : job_file_(std::move(job_file)), directory_(std::move(directory)) {}
  ~CachedJob();

  const std::string& directory() const { return directory_; }

  // The result lives as long as this object.
  absl::StatusOr<const v1::JobSpec*> Spec(JobFileSource& source);
  // The rest need Spec to have succeeded.
  FileSystems& file_systems() { return *file_systems_; }
  absl::Status LinkShippedFiles(const std::string& into, JobFileSource& source);
  absl::StatusOr<InputSplit> Split(const v1::TaskSplitIndex& index,
                                   JobFileSource& source);

  // For a job that reads a table.
  absl::StatusOr<const v1::TableInput*> Table(JobFileSource& source);
  // Has the shipped files and the whole of job.split fetched, and then calls
  // `localize`, unless an earlier call of it has succeeded.
  absl::StatusOr<const jvm::Localized*> Localize(
      JobFileSource& source,
      absl::FunctionRef<absl::StatusOr<jvm::Localized>()> localize);
  // Where a file of the job is kept, such as "files/NAME".
  std::string PathOf(absl::string_view name) const {
    return JoinPath(directory_, name);
  }

 private:
  absl::Status FetchSpec(JobFileSource& source);
  absl::StatusOr<InputSplit> FetchSplit(const v1::TaskSplitIndex& index,
                                        JobFileSource& source);
  absl::Status DownloadShippedFiles(JobFileSource& source);
  absl::Status Download(absl::string_view name, JobFileSource& source);

  const std::string job_file_;
  const std::string directory_;

  // Each turnstile guards the members below it.
  Turnstile spec_turnstile_;
  std::optional<v1::JobSpec> spec_;
  std::optional<FileSystems> file_systems_;

  Turnstile files_turnstile_;
  std::optional<jvm::Localized> localized_;
  std::optional<v1::TableInput> table_;

  Turnstile split_turnstile_;
  // Some of job.split, by offset. All of it could be gigabytes.
  std::map<int64_t, v1::ReadJobFileResponse> split_pieces_;
};

// The jobs that a worker has run lately. Thread-safe.
class JobCache {
 public:
  explicit JobCache(std::string directory) : directory_(std::move(directory)) {}

  // Two trackers can issue the same job ID, so the job's UUID counts too.
  std::shared_ptr<CachedJob> Get(const v1::Launch& launch, Time now);
  // From now on, every job is fetched anew.
  void Invalidate();
  // Drops the jobs that have not been used for a while, or that are too many.
  // It removes their files, which may take long, but holds up no other call.
  void Trim(Time now);

 private:
  struct Entry {
    // The job file and the UUID. None once it is invalid.
    std::optional<std::pair<std::string, std::string>> key;
    std::shared_ptr<CachedJob> job;
    Time last_used;
  };

  const std::string directory_;
  Mutex mutex_;
  std::list<Entry> entries_ ABSL_GUARDED_BY(mutex_);  // The latest used first.
  int64_t jobs_seen_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace jobtracker

#endif  // WORKER_CACHE_JOB_CACHE_H_
