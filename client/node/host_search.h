#ifndef CLIENT_NODE_HOST_SEARCH_H_
#define CLIENT_NODE_HOST_SEARCH_H_

#include <functional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "client/node/data_client.h"
#include "jobtracker/v1/data_host.pb.h"
#include "storage/file_system.h"

namespace jobtracker {

// Asks the tracker for the host with this name or, if that is empty, for all
// data hosts.
using DataHostLister = std::function<absl::StatusOr<std::vector<v1::DataHost>>(
    const std::string& host)>;

// FileSystem::Find for node://HOST/PATH, where both may be globs. It asks all
// of the hosts at once. The files come in order of host, and then of path.
absl::Status FindOnHosts(const DataHostLister& list_hosts, DataClient& client,
                         const std::string& pattern, const FindOptions& options,
                         FoundFileSink take);

}  // namespace jobtracker

#endif  // CLIENT_NODE_HOST_SEARCH_H_
