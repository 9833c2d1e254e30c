#ifndef SERVER_WEB_WEB_SERVER_H_
#define SERVER_WEB_WEB_SERVER_H_

#include <memory>

#include "absl/status/statusor.h"
#include "base/address.h"
#include "base/certificates.h"
#include "server/rpc/services.h"

namespace jobtracker {

// The web page, /metrics and /healthz: over HTTP on loopback, and else over
// HTTPS.
class WebServer {
 public:
  // Port 0 picks one.
  static absl::StatusOr<std::unique_ptr<WebServer>> Start(
      const Backend& backend, const TlsIdentity& tls, const HostPort& address);

  virtual ~WebServer() = default;
  virtual int port() const = 0;
};

}  // namespace jobtracker

#endif  // SERVER_WEB_WEB_SERVER_H_
