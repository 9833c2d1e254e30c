#ifndef WORKER_SHUFFLE_SHUFFLE_SERVER_H_
#define WORKER_SHUFFLE_SHUFFLE_SERVER_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "base/address.h"
#include "jobtracker/v1/access.pb.h"
#include "jobtracker/v1/worker_service.pb.h"
#include "worker/shuffle/map_output_store.h"

namespace jobtracker {

struct ShuffleAddresses {
  HostPort listen;
  std::string advertised_host;
};

// `tracker` and `advertise` are the worker's flags, and may be empty.
absl::StatusOr<ShuffleAddresses> ChooseShuffleAddresses(
    const v1::Access& access, const std::string& tracker,
    const std::string& advertise);

// Serves a worker's map output, under a certificate that it makes for itself.
// Reduces get the certificate through the tracker.
class ShuffleServer {
 public:
  static absl::StatusOr<std::unique_ptr<ShuffleServer>> Start(
      const ShuffleAddresses& addresses, MapOutputStore& store);
  virtual ~ShuffleServer() = default;

  virtual const v1::ShuffleEndpoint& endpoint() const = 0;
};

}  // namespace jobtracker

#endif  // WORKER_SHUFFLE_SHUFFLE_SERVER_H_
