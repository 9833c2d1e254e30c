#ifndef SERVER_WEB_BOUNDED_SERVER_H_
#define SERVER_WEB_BOUNDED_SERVER_H_

#include <httplib.h>

#include <memory>

#include "base/certificates.h"

namespace jobtracker {

// httplib reads a request of any size, for as long as it takes to come. This
// server takes one to a connection, and hangs up on one that is large or slow.
class BoundedServer final : public httplib::Server {
 public:
  // With no identity, it speaks plain HTTP.
  explicit BoundedServer(const TlsIdentity* tls);

 private:
  bool process_and_close_socket(socket_t socket) override;

  std::unique_ptr<SSL_CTX, decltype(&SSL_CTX_free)> tls_{nullptr, SSL_CTX_free};
};

}  // namespace jobtracker

#endif  // SERVER_WEB_BOUNDED_SERVER_H_
