#ifndef STORAGE_HDFS_WEBHDFS_H_
#define STORAGE_HDFS_WEBHDFS_H_

#include <memory>
#include <string>

#include "storage/file_system.h"
#include "storage/hdfs/hdfs_settings.h"

namespace jobtracker {

// HDFS over WebHDFS. A file that is written waits in `spool_directory` until it
// is closed, so that a transfer that breaks can be made again.
std::unique_ptr<FileSystem> MakeWebHdfs(HdfsCluster cluster,
                                        std::string spool_directory);

}  // namespace jobtracker

#endif  // STORAGE_HDFS_WEBHDFS_H_
