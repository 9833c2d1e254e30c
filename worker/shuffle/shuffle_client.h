#ifndef WORKER_SHUFFLE_SHUFFLE_CLIENT_H_
#define WORKER_SHUFFLE_SHUFFLE_CLIENT_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "jobtracker/v1/shuffle_service.pb.h"
#include "jobtracker/v1/worker_service.pb.h"

namespace jobtracker {

// One reduce's calls to other workers. Thread-safe.
class ShuffleClient {
 public:
  static std::unique_ptr<ShuffleClient> Create(std::string key);
  virtual ~ShuffleClient() = default;

  // Makes one try.
  virtual absl::StatusOr<v1::ReadMapOutputResponse> Read(
      const v1::ShuffleEndpoint& source,
      const v1::ReadMapOutputRequest& request) = 0;
  // Fails the calls under way, and all later ones.
  virtual void Cancel() = 0;
};

}  // namespace jobtracker

#endif  // WORKER_SHUFFLE_SHUFFLE_CLIENT_H_
