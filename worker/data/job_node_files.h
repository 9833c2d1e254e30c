#ifndef WORKER_DATA_JOB_NODE_FILES_H_
#define WORKER_DATA_JOB_NODE_FILES_H_

#include <cstdint>
#include <memory>
#include <string>

#include "client/node/data_client.h"
#include "client/node/remote_host.h"
#include "splitmeta/ids.h"
#include "storage/file_systems.h"
#include "worker/data/served_data.h"

namespace jobtracker {

// What a worker needs to reach node:// paths. The references must outlive every
// job.
struct NodeReach {
  std::string own_host;
  const ServedData& own_data;
  std::shared_ptr<DataClient> client = DataClient::Create();
};

// node:// for one job's attempts. What this worker serves itself is opened
// directly, and the rest through other workers, under the job's data grants.
std::unique_ptr<NodeFileSystems> MakeJobNodeFileSystems(
    const NodeReach& reach, RemoteHost::Lookup lookup);

}  // namespace jobtracker

#endif  // WORKER_DATA_JOB_NODE_FILES_H_
