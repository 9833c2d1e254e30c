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

// The way to whichever of a cluster's NameNodes is active. Each call rides out
// a failover, or a broken connection, for a while. Paths start with "/".
// Thread-safe.
class NameNodes {
 public:
  explicit NameNodes(HdfsCluster cluster) : cluster_(std::move(cluster)) {}

  const std::string& root() const { return cluster_.root; }

  // `operation` is such as "DELETE&recursive=true". Returns the answer's body.
  absl::StatusOr<std::string> Call(const char* method, const std::string& path,
                                   const std::string& operation);

  absl::StatusOr<std::unique_ptr<HttpCall>> Download(const std::string& path,
                                                     int64_t offset);
  // Replaces any file at `path`, and makes no parent.
  absl::Status Upload(const std::string& path, int file, int64_t size);

 private:
  // Hands `try_once` the URL of `path`, up to its "op=", at one NameNode after
  // another.
  absl::Status AtActive(
      const std::string& path,
      absl::FunctionRef<absl::Status(const std::string&)> try_once);

  const HdfsCluster cluster_;
  std::atomic<size_t> active_ = 0;
};

}  // namespace jobtracker

#endif  // STORAGE_HDFS_NAME_NODES_H_
