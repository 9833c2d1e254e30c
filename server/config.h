#ifndef SERVER_CONFIG_H_
#define SERVER_CONFIG_H_

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/mutex.h"
#include "base/time.h"
#include "scheduler/config.h"
#include "server/limits.h"
#include "storage/hdfs/hdfs_settings.h"

namespace jobtracker {

// The configuration file. docs/operations.md describes it.
struct TrackerConfig {
  SchedulerConfig scheduler;
  Limits limits;
  HistorySettings history;
  // A queue that is not here is open to all.
  std::map<std::string, std::set<std::string>> users_of_queue;
  HdfsSettings hdfs;
};

absl::StatusOr<Duration> ParseWorkerExpiry(absl::string_view text);

// Errors name `path`, the line and the cause.
absl::StatusOr<TrackerConfig> ParseConfig(absl::string_view toml,
                                          const std::string& path);

// The configuration in force. Thread-safe.
class LiveConfig {
 public:
  // `path` may be empty. `worker_expiry` overrides the file's.
  LiveConfig(std::string path, std::optional<Duration> worker_expiry)
      : path_(std::move(path)), worker_expiry_(worker_expiry) {}

  // Changes nothing if it fails.
  absl::Status Load();

  // Call Load first.
  std::shared_ptr<const TrackerConfig> Get() const;
  const std::string& path() const { return path_; }

 private:
  const std::string path_;
  const std::optional<Duration> worker_expiry_;
  mutable Mutex mutex_;
  std::shared_ptr<const TrackerConfig> config_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace jobtracker

#endif  // SERVER_CONFIG_H_
