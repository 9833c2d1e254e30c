#ifndef STORAGE_HDFS_NAME_NODES_H_
#define STORAGE_HDFS_NAME_NODES_H_

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "storage/hdfs/hdfs_settings.h"
#include "storage/hdfs/http.h"

namespace jobtracker {

// Sends requests to whichever of a cluster's NameNodes is active. Each call
// retries for 15 seconds, to outlast a failover or a broken connection. Paths
// start with "/". Thread-safe.
class NameNodes {
 public:
  explicit NameNodes(HdfsCluster cluster) : cluster_(std::move(cluster)) {}

  const std::string& root() const { return cluster_.root; }

  // `operation` is such as "DELETE&recursive=true". Returns the response's
  // body.
  absl::StatusOr<std::string> Call(const char* method, const std::string& path,
                                   const std::string& operation);

  absl::StatusOr<std::unique_ptr<HttpCall>> Download(const std::string& path,
                                                     int64_t offset);
  // Replaces any file at `path`, and makes no parent.
  absl::Status Upload(const std::string& path, int file, int64_t size);

 private:
  // Calls `try_once` for one NameNode after another, until the active one
  // answers. It gets the URL of `path`, up to and including "op=".
  absl::Status CallActive(
      const std::string& path,
      absl::FunctionRef<absl::Status(const std::string&)> try_once);

  const HdfsCluster cluster_;
  std::atomic<size_t> active_ = 0;
};

}  // namespace jobtracker

#endif  // STORAGE_HDFS_NAME_NODES_H_
