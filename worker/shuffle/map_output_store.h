#ifndef WORKER_SHUFFLE_MAP_OUTPUT_STORE_H_
#define WORKER_SHUFFLE_MAP_OUTPUT_STORE_H_

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/mailbox.h"
#include "base/mutex.h"
#include "jobtracker/v1/shuffle_service.pb.h"
#include "splitmeta/ids.h"
#include "storage/file_system.h"
#include "worker/process/job_owner.h"
#include "worker/shuffle/segment.h"
#include "worker/sort/sort_order.h"

namespace jobtracker {

// The map output that a worker keeps until its job ends. Thread-safe.
class MapOutputStore {
 public:
  // Add fails if `check_room` does.
  MapOutputStore(std::string directory,
                 std::function<absl::Status()> check_room);
  // Removes all of it: the tracker counts it as lost once the worker is gone.
  ~MapOutputStore();

  // Takes over `scratch`/output. `key` is what reduces must show to read it.
  // It tells apart jobs with one ID: a new key displaces the old one's output.
  absl::Status Add(const AttemptId& map, const std::string& key,
                   const std::string& scratch, const JobOwner& owner);
  void Drop(const JobId& job);
  void DropAll();

  std::vector<JobId> jobs();
  // Where each job's output is.
  std::map<JobId, std::string> directories();
  bool IsKey(absl::string_view key);
  absl::StatusOr<v1::ReadMapOutputResponse> Read(
      const v1::ReadMapOutputRequest& request, absl::string_view key);
  // For a reduce on this worker, which needs no copy: checks the whole segment,
  // and says where it lies. It stays there until the job ends.
  absl::StatusOr<Segment> CheckInPlace(const v1::ReadMapOutputRequest& request,
                                       absl::string_view key,
                                       const KeepAlive& keep_alive);

 private:
  struct Job {
    // Digests are compared, so that timing reveals nothing about the key.
    std::string key_digest;
    // A job that is retried gets a new one, while the old may be being removed.
    std::string directory;
    JobOwner owner;
  };

  // Those of one job that have been read and checked.
  struct Indexes {
    std::map<AttemptId, std::string> of_map;
    size_t bytes = 0;
  };

  struct OpenSegment {
    Segment segment;
    // At the offset that was asked for.
    std::unique_ptr<InputStream> bytes;
  };

  void Discard(Job job) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  absl::StatusOr<OpenSegment> Open(const v1::ReadMapOutputRequest& request,
                                   absl::string_view key);
  // The result has no path.
  absl::StatusOr<Segment> LookUp(const Job& job, const AttemptId& map,
                                 int32_t partition);

  const std::string directory_;
  const std::function<absl::Status()> check_room_;
  Mutex mutex_;
  std::map<JobId, Job> jobs_ ABSL_GUARDED_BY(mutex_);
  // By the jobs' directories.
  std::map<std::string, Indexes> indexes_ ABSL_GUARDED_BY(mutex_);
  size_t index_bytes_ ABSL_GUARDED_BY(mutex_) = 0;
  // Directories are removed on a thread of their own, since removing gigabytes
  // would hold up the heartbeats.
  Mailbox<Job> trash_;
  std::thread remover_;
};

}  // namespace jobtracker

#endif  // WORKER_SHUFFLE_MAP_OUTPUT_STORE_H_
