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
#include "jobtracker/v1/worker_service.pb.h"
#include "splitmeta/input_split.h"

namespace jobtracker {

// Reads from the tracker, on behalf of one attempt.
using FetchPiece = absl::FunctionRef<absl::StatusOr<v1::ReadJobFileResponse>(
    const std::string& file, int64_t offset)>;

// What a worker has fetched of one job. Each part is fetched once, by the first
// attempt to need it. Thread-safe.
class CachedJob {
 public:
  CachedJob(std::string job_file, std::string directory)
      : job_file_(std::move(job_file)), directory_(std::move(directory)) {}
  ~CachedJob();

  const std::string& job_file() const { return job_file_; }

  // The result lives as long as this object.
  absl::StatusOr<const v1::JobSpec*> Spec(FetchPiece fetch);
  // These two need Spec to have succeeded.
  absl::Status LinkShippedFiles(const std::string& into, FetchPiece fetch);
  absl::StatusOr<InputSplit> Split(const v1::TaskSplitIndex& index,
                                   FetchPiece fetch);

 private:
  absl::Status Download(const std::string& name, FetchPiece fetch);

  const std::string job_file_;
  const std::string directory_;
  std::mutex mutex_;
  std::optional<v1::JobSpec> spec_;
  bool has_shipped_files_ = false;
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
