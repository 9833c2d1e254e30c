#ifndef STORAGE_HDFS_HDFS_SETTINGS_H_
#define STORAGE_HDFS_HDFS_SETTINGS_H_

#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace jobtracker {

// Hadoop's keys that say how to reach HDFS, and their values.
using HdfsSettings = std::map<std::string, std::string>;

// The user to act as. Hadoop has no key for that, only HADOOP_USER_NAME.
inline constexpr const char* kHdfsUserKey = "jobtracker.hdfs.user";

bool IsHdfsKey(absl::string_view key);

// The NameNodes that a path's scheme and authority refer to.
struct HdfsCluster {
  std::string root;               // Such as "hdfs://prod".
  std::vector<std::string> urls;  // Such as "http://nn1:9870".
  std::string user;
};

// `scheme` is "hdfs" or "webhdfs". An empty `authority` is that of
// fs.defaultFS.
absl::StatusOr<HdfsCluster> FindHdfsCluster(const HdfsSettings& settings,
                                            absl::string_view scheme,
                                            std::string authority);

}  // namespace jobtracker

#endif  // STORAGE_HDFS_HDFS_SETTINGS_H_
