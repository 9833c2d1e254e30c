#ifndef WORKER_JOB_CACHE_H_
#define WORKER_JOB_CACHE_H_

#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "base/time.h"
#include "jobtracker/jvm/jvm.pb.h"
#include "jobtracker/v1/worker_service.pb.h"
#include "splitmeta/input_split.h"
#include "storage/file_systems.h"

namespace jobtracker {

// Reads from the tracker, on behalf of one attempt.
using FetchPiece = absl::FunctionRef<absl::StatusOr<v1::ReadJobFileResponse>(
    const std::string& file, int64_t offset)>;

// What a worker has fetched of one job. Each part is fetched once, by the first
// attempt to need it. Thread-safe.
class CachedJob : public std::enable_shared_from_this<CachedJob> {
 public:
  CachedJob(std::string job_file, std::string directory)
      : job_file_(std::move(job_file)), directory_(std::move(directory)) {}
  ~CachedJob();

  const std::string& job_file() const { return job_file_; }

  // The result lives as long as this object.
  absl::StatusOr<const v1::JobSpec*> Spec(FetchPiece fetch);
  // The rest need Spec to have succeeded.
  FileSystems& file_systems() { return *file_systems_; }
  absl::Status LinkShippedFiles(const std::string& into, FetchPiece fetch);
  absl::StatusOr<InputSplit> Split(const v1::TaskSplitIndex& index,
                                   FetchPiece fetch);

  // For a job that reads a table.
  absl::StatusOr<const v1::TableInput*> Table(FetchPiece fetch);
  // Has the shipped files and the whole of job.split fetched, and then calls
  // `localize`, unless an earlier call of it has succeeded.
  absl::StatusOr<const jvm::Localized*> Localize(
      FetchPiece fetch,
      absl::FunctionRef<absl::StatusOr<jvm::Localized>()> localize);
  // Where a file of the job is kept, such as "files/NAME".
  std::string PathOf(absl::string_view name) const {
    return JoinPath(directory_, name);
  }

 private:
  absl::Status DownloadShippedFiles(FetchPiece fetch);
  absl::Status Download(absl::string_view name, FetchPiece fetch);

  const std::string job_file_;
  const std::string directory_;
  std::mutex mutex_;
  std::optional<v1::JobSpec> spec_;
  bool has_shipped_files_ = false;
  std::optional<FileSystems> file_systems_;
  std::optional<jvm::Localized> localized_;
  std::optional<v1::TableInput> table_;
  // Some of job.split, by offset. All of it could be gigabytes.
  std::map<int64_t, v1::ReadJobFileResponse> split_pieces_;
};

// The jobs that a worker has run lately. Not thread-safe.
class JobCache {
 public:
  explicit JobCache(std::string directory) : directory_(std::move(directory)) {}

  std::shared_ptr<CachedJob> Get(const std::string& job_file, Time now);
  // Drops the jobs that have not been used for a while, or that are too many.
  void Trim(Time now);

 private:
  struct Entry {
    std::shared_ptr<CachedJob> job;
    Time last_used;
  };

  const std::string directory_;
  std::list<Entry> entries_;  // The latest used first.
  int64_t jobs_seen_ = 0;
};

}  // namespace jobtracker

#endif  // WORKER_JOB_CACHE_H_
