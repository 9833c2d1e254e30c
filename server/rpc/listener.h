#ifndef SERVER_RPC_LISTENER_H_
#define SERVER_RPC_LISTENER_H_

#include <grpcpp/server.h>

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/address.h"
#include "base/certificates.h"
#include "server/rpc/acceptor.h"
#include "server/rpc/call_queue.h"
#include "server/rpc/services.h"

namespace jobtracker {

// The gRPC server, with all of the services, on one address.
class Listener {
 public:
  // Port 0 picks one.
  static absl::StatusOr<std::unique_ptr<Listener>> Start(const Backend& backend,
                                                         const TlsIdentity& tls,
                                                         const HostPort& at);

  // The tracker must have stopped, so that no call is parked.
  ~Listener();

  int port() const { return acceptor_->port(); }

 private:
  Listener() = default;

  std::unique_ptr<CallQueue> queue_;
  std::vector<std::unique_ptr<grpc::Service>> services_;
  std::unique_ptr<grpc::Server> server_;
  std::unique_ptr<Acceptor> acceptor_;
};

}  // namespace jobtracker

#endif  // SERVER_RPC_LISTENER_H_
