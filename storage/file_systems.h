#ifndef STORAGE_FILE_SYSTEMS_H_
#define STORAGE_FILE_SYSTEMS_H_

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/mutex.h"
#include "storage/file_system.h"
#include "storage/hdfs/hdfs_settings.h"

namespace jobtracker {

// Finds the file system of a path, for one job. Thread-safe.
class FileSystems {
 public:
  using SettingsLoader = std::function<absl::StatusOr<HdfsSettings>()>;

  // Only the local one.
  FileSystems();
  // `load` is not called until a path in HDFS is met.
  FileSystems(SettingsLoader load, std::string spool_directory)
      : load_(std::move(load)), spool_directory_(std::move(spool_directory)) {}

  // The result lives as long as this object. No connection is made yet.
  absl::StatusOr<FileSystem*> For(absl::string_view path);

  // Empty if they were never needed.
  HdfsSettings settings_used();

 private:
  const SettingsLoader load_;
  const std::string spool_directory_;
  Mutex mutex_;
  std::optional<absl::StatusOr<HdfsSettings>> settings_ ABSL_GUARDED_BY(mutex_);
  // By scheme and authority.
  std::map<std::pair<std::string, std::string>, std::unique_ptr<FileSystem>>
      remote_ ABSL_GUARDED_BY(mutex_);
};

bool IsLocalPath(absl::string_view path);

}  // namespace jobtracker

#endif  // STORAGE_FILE_SYSTEMS_H_
