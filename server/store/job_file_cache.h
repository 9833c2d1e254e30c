#ifndef SERVER_STORE_JOB_FILE_CACHE_H_
#define SERVER_STORE_JOB_FILE_CACHE_H_

#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <tuple>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/mutex.h"
#include "server/store/job_files.h"
#include "server/store/store.h"
#include "splitmeta/ids.h"
#include "splitmeta/job_files.h"

namespace jobtracker {

// The most recently used chunks of running jobs' files. Thread-safe, and never
// holds its lock while it waits for the store.
class JobFileCache {
 public:
  // 16 MiB at most.
  static constexpr size_t kMaxChunks = 256;

  // A job's files are cached only between these two calls, when they cannot
  // change. At other times they may be deleted, and others uploaded under the
  // same job ID.
  void AddJob(const JobId& job, FileRevisions files = {});
  void RemoveJob(const JobId& job);

  // As JoinJobFileChunks. Reads the chunks that are missing from `store`.
  // `name` is what follows the job's ID in a JobFileUri. kNotFound unless that
  // is of the job's latest revision.
  absl::StatusOr<FilePiece> Read(Store& store, const JobId& job,
                                 absl::string_view name, int64_t offset,
                                 int64_t length);
  // The same for a file's own name, but returns nothing if a chunk is missing.
  std::optional<FilePiece> ReadIfCached(const JobId& job,
                                        absl::string_view name, int64_t offset,
                                        int64_t length);

 private:
  // Numbers the calls to AddJob. A chunk is cached under the generation that
  // its job had before the chunk was read, so a slow read cannot pass for a
  // chunk of a later job with the same ID.
  using Generation = int64_t;
  // With the file's stored name and the chunk's index.
  using Key = std::tuple<Generation, std::string, int64_t>;
  struct Entry {
    FileChunk chunk;
    std::list<Key>::iterator in_use_order;
  };

  struct Job {
    Generation generation;
    FileRevisions files;
  };

  std::shared_ptr<const Job> FindJob(const JobId& job) const;
  FileChunk Find(const Key& key);
  void Insert(const Key& key, FileChunk chunk);

  mutable Mutex mutex_;
  Generation last_generation_ ABSL_GUARDED_BY(mutex_) = 0;
  absl::flat_hash_map<JobId, std::shared_ptr<const Job>> jobs_
      ABSL_GUARDED_BY(mutex_);
  std::map<Key, Entry> chunks_ ABSL_GUARDED_BY(mutex_);
  // The least recently used first.
  std::list<Key> use_order_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace jobtracker

#endif  // SERVER_STORE_JOB_FILE_CACHE_H_
