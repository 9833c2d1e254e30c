#ifndef WORKER_DATA_JOB_NODE_FILES_H_
#define WORKER_DATA_JOB_NODE_FILES_H_

#include <cstdint>
#include <memory>
#include <string>

#include "client/connection/connection.h"
#include "client/node/data_client.h"
#include "splitmeta/ids.h"
#include "storage/file_systems.h"
#include "worker/data/served_data.h"

namespace jobtracker {

// What a worker needs to reach node:// paths. The references must outlive every
// job.
struct NodeReach {
  std::string own_host;
  const ServedData& own_data;
  Connection& tracker;
  std::shared_ptr<DataClient> client = DataClient::Create();
};

// node:// for one job's attempts. What this worker serves itself is opened
// directly, and the rest through other workers, under the job's data grants.
std::unique_ptr<NodeFileSystems> MakeJobNodeFileSystems(const NodeReach& reach,
                                                        uint64_t session,
                                                        const JobId& job);

}  // namespace jobtracker

#endif  // WORKER_DATA_JOB_NODE_FILES_H_
