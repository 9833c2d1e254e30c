#ifndef WORKER_WORKER_SERVER_H_
#define WORKER_WORKER_SERVER_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "base/address.h"
#include "jobtracker/v1/access.pb.h"
#include "jobtracker/v1/worker_service.pb.h"
#include "worker/data/served_data.h"
#include "worker/shuffle/map_output_store.h"

namespace jobtracker {

struct ServerAddresses {
  HostPort listen;
  std::string advertised_host;
};

// `tracker` and `advertise` are the worker's flags, and may be empty.
absl::StatusOr<ServerAddresses> ChooseServerAddresses(
    const v1::Access& access, const std::string& tracker,
    const std::string& advertise);

// Serves a worker's map output and its data directories, under a certificate
// that it makes for itself. Callers get the certificate through the tracker.
class WorkerServer {
 public:
  static absl::StatusOr<std::unique_ptr<WorkerServer>> Start(
      const ServerAddresses& addresses, MapOutputStore& store,
      const ServedData& data);
  virtual ~WorkerServer() = default;

  virtual const v1::ShuffleEndpoint& endpoint() const = 0;
};

}  // namespace jobtracker

#endif  // WORKER_WORKER_SERVER_H_
