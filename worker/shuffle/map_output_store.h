#ifndef WORKER_SHUFFLE_MAP_OUTPUT_STORE_H_
#define WORKER_SHUFFLE_MAP_OUTPUT_STORE_H_

#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/mailbox.h"
#include "jobtracker/v1/shuffle_service.pb.h"
#include "splitmeta/ids.h"

namespace jobtracker {

// The map output that a worker keeps until its job ends. Thread-safe.
class MapOutputStore {
 public:
  explicit MapOutputStore(std::string directory);
  // Removes all of it: the tracker counts it as lost once the worker is gone.
  ~MapOutputStore();

  // Takes over `scratch`/output. `key` is what reduces must show to read it.
  absl::Status Add(const AttemptId& map, const std::string& key,
                   const std::string& scratch);
  void Drop(const JobId& job);

  std::vector<JobId> jobs();
  bool IsKey(absl::string_view key);
  absl::StatusOr<v1::ReadMapOutputResponse> Read(
      const v1::ReadMapOutputRequest& request, absl::string_view key);

 private:
  struct Job {
    // Comparing digests takes the same time, however near a guess is.
    std::string key_digest;
    // A job that is retried gets a new one, while the old may be being removed.
    std::string directory;
  };

  const std::string directory_;
  std::mutex mutex_;
  std::map<JobId, Job> jobs_;
  int64_t jobs_seen_ = 0;
  // Removing gigabytes would hold up the heartbeats.
  Mailbox<std::string> trash_;
  std::thread remover_;
};

}  // namespace jobtracker

#endif  // WORKER_SHUFFLE_MAP_OUTPUT_STORE_H_
