#ifndef SERVER_RPC_ACCEPTOR_H_
#define SERVER_RPC_ACCEPTOR_H_

#include <functional>
#include <memory>
#include <thread>
#include <vector>

#include "absl/status/statusor.h"
#include "base/address.h"
#include "base/files.h"
#include "base/mailbox.h"
#include "base/time.h"

namespace jobtracker {

// Listens on a TCP port, and passes each connection to a handler.
//
// gRPC's own loop is not used: version 1.51 never accepts again once it has run
// out of descriptors, and it lets callers take those that the store needs.
class Acceptor {
 public:
  // Runs on the acceptor's thread, and must not block. It has to close the
  // connection, or pass it to something that will.
  using Handler = std::function<void(int connection)>;

  // Listens on each address of the host. Port 0 picks one.
  static absl::StatusOr<std::unique_ptr<Acceptor>> Listen(const HostPort& at);
  ~Acceptor();

  // Hangs up on callers rather than use one of the process's last `spared`
  // descriptors.
  void Start(int spared, Handler handle);

  int port() const { return port_; }

 private:
  Acceptor() = default;

  void Run(int spared, const Handler& handle);
  void Warn(int error);

  std::vector<UniqueFd> sockets_;
  int port_ = 0;
  Time next_warning_;
  StopSignal stop_;
  std::thread thread_;
};

}  // namespace jobtracker

#endif  // SERVER_RPC_ACCEPTOR_H_
