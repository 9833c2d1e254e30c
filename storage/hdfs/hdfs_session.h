#ifndef STORAGE_HDFS_HDFS_SESSION_H_
#define STORAGE_HDFS_HDFS_SESSION_H_

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/mutex.h"
#include "storage/hdfs/hdfs_settings.h"
#include "storage/hdfs/http.h"
#include "storage/hdfs/name_nodes.h"

namespace jobtracker {

// Makes WebHDFS calls as one user. Paths start with "/". Thread-safe.
//
// A task logs in with its job's token, and never with Kerberos: its worker's
// credentials are not the job's to use. A client uses Kerberos only to fetch a
// token for itself. Otherwise the NameNode would make one for each file that is
// opened, and keep it for days.
class HdfsSession {
 public:
  // `job_token` is set for a task, and is empty if its job has none.
  HdfsSession(HdfsCluster cluster, std::optional<std::string> job_token);
  // Cancels a token that it has fetched.
  ~HdfsSession();

  const HdfsCluster& cluster() const { return nodes_.cluster(); }
  const std::string& root() const { return cluster().root; }
  // By its settings, or by the answers so far.
  bool needs_kerberos() const { return needs_kerberos_; }

  // `operation` is such as "DELETE&recursive=true". Returns the response's
  // body.
  absl::StatusOr<std::string> Call(const char* method, const std::string& path,
                                   const std::string& operation);

  // With no `end`, it goes to the end of the file.
  absl::StatusOr<std::unique_ptr<HttpCall>> Download(
      const std::string& path, int64_t offset, std::optional<int64_t> end);
  // Replaces any file at `path`, and makes no parent.
  absl::Status Upload(const std::string& path, int file, int64_t size);
  // Makes missing parents too. Returns the response's body.
  absl::StatusOr<std::string> MakeDirectories(const std::string& path);

 private:
  absl::Status CallLoggedIn(const std::string& path, NameNodes::Try try_once);
  // Empty if none is needed. Fetches a new one in place of `refused`.
  absl::StatusOr<std::string> OwnToken(
      const std::optional<std::string>& refused);
  // The parameters that give a new file or directory this mode, less the umask.
  std::string PermissionsFor(int mode) const;

  NameNodes nodes_;
  const std::optional<std::string> job_token_;
  std::atomic<bool> needs_kerberos_;
  Mutex mutex_;
  std::optional<std::string> own_token_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace jobtracker

#endif  // STORAGE_HDFS_HDFS_SESSION_H_
