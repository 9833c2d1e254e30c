#ifndef CLIENT_HADOOP_CONF_H_
#define CLIENT_HADOOP_CONF_H_

#include <memory>

#include "absl/status/statusor.h"
#include "splitmeta/job_conf.h"
#include "storage/file_systems.h"

namespace jobtracker {

// What core-site.xml and hdfs-site.xml in $HADOOP_CONF_DIR say about reaching
// HDFS, on top of `settings`, and the user to act as.
absl::StatusOr<HdfsSettings> ReadHadoopConf(HdfsSettings settings);

// $HADOOP_USER_NAME, or else the login name.
std::string HadoopUser();

// For a client. `definitions` go before $HADOOP_CONF_DIR, and that before what
// `ask_tracker` gives, if it is not null.
std::unique_ptr<FileSystems> MakeFileSystems(
    JobConf definitions, FileSystems::SettingsLoader ask_tracker);

}  // namespace jobtracker

#endif  // CLIENT_HADOOP_CONF_H_
