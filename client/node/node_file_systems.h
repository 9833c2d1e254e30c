// node://HOST/PATH: the files that workers serve from their hosts' own disks.

#ifndef CLIENT_NODE_NODE_FILE_SYSTEMS_H_
#define CLIENT_NODE_NODE_FILE_SYSTEMS_H_

#include <functional>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "client/connection/connection.h"
#include "client/node/data_client.h"
#include "client/node/host_search.h"
#include "client/node/remote_host.h"
#include "storage/file_systems.h"

namespace jobtracker {

// Reaches every host through its worker. `list_hosts` is needed only for Find.
std::unique_ptr<NodeFileSystems> MakeRemoteNodeFileSystems(
    std::shared_ptr<DataClient> client, RemoteHost::Lookup lookup,
    DataHostLister list_hosts);

// The connection to the tracker, which is opened at the first call.
using TrackerSource = std::function<absl::StatusOr<Connection*>()>;

// For a user, who may read all that is served.
std::unique_ptr<NodeFileSystems> MakeUserNodeFileSystems(TrackerSource tracker);

// The same, with another way to make the call ListDataHosts.
using DataHostPager = std::function<absl::StatusOr<v1::ListDataHostsResponse>(
    const v1::ListDataHostsRequest&)>;
std::unique_ptr<NodeFileSystems> MakeUserNodeFileSystems(
    DataHostPager get_page);

}  // namespace jobtracker

#endif  // CLIENT_NODE_NODE_FILE_SYSTEMS_H_
