#ifndef STORAGE_FILE_SYSTEMS_H_
#define STORAGE_FILE_SYSTEMS_H_

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/mutex.h"
#include "storage/file_system.h"
#include "storage/hdfs/hdfs_settings.h"
#include "storage/schemes.h"

namespace jobtracker {

// The file systems behind node://. They are reached through the cluster, which
// storage/ knows nothing of. Thread-safe.
class NodeFileSystems {
 public:
  virtual ~NodeFileSystems() = default;
  // The result lives as long as this object.
  virtual FileSystem& For(const Path& path) = 0;
};

// The file systems of one job, each made when a path first needs it.
// Thread-safe.
class FileSystems {
 public:
  using SettingsLoader = FileSystemContext::SettingsLoader;

  // Without settings, so it refuses paths in HDFS.
  FileSystems();
  // `load` is called at most once, for the first path in HDFS. Without `nodes`,
  // it refuses node://. With `job_tokens`, it never logs in with Kerberos.
  FileSystems(SettingsLoader load, std::string spool_directory,
              std::unique_ptr<NodeFileSystems> nodes = nullptr,
              std::optional<HdfsTokens> job_tokens = std::nullopt)
      : nodes_(std::move(nodes)),
        context_(std::move(load), std::move(spool_directory),
                 std::move(job_tokens)) {}

  // The result lives as long as this object. No connection is made yet.
  absl::StatusOr<FileSystem*> For(absl::string_view path);

  // A local directory for output that has to wait.
  std::string spool_directory() {
    const MutexLock lock(mutex_);
    return context_.spool_directory();
  }

  // Adds to loaded_settings() what is needed to open `path`, if anything. An
  // error is left for whoever opens the path.
  void LoadSettingsFor(absl::string_view path);
  // The settings that the paths so far have needed. A client sends them with
  // its job, so that workers reach the same file systems.
  HdfsSettings loaded_settings();
  // Likewise, where a job on those paths must fetch delegation tokens.
  std::set<std::string> token_issuers();

 private:
  const std::unique_ptr<NodeFileSystems> nodes_;
  Mutex mutex_;
  FileSystemContext context_ ABSL_GUARDED_BY(mutex_);
  // By scheme and authority.
  std::map<std::pair<std::string, std::string>, std::unique_ptr<FileSystem>>
      remote_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace jobtracker

#endif  // STORAGE_FILE_SYSTEMS_H_
