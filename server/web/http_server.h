#ifndef SERVER_WEB_HTTP_SERVER_H_
#define SERVER_WEB_HTTP_SERVER_H_

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "base/address.h"
#include "base/certificates.h"

namespace jobtracker {

// A small server for GET and HEAD requests, one to a connection. One thread
// accepts connections, and a pool of threads serves them.
class HttpServer {
 public:
  static constexpr int kThreads = 32;

  // All of it is percent-decoded.
  struct Request {
    std::string path;
    std::map<std::string, std::string> query;
    std::string authorization;  // The header of that name.
  };
  struct Response {
    int status = 200;
    std::string content_type;
    std::string body;
  };
  // Runs on the pool's threads, and may block.
  using Handler = std::function<Response(const Request&)>;

  // Port 0 picks one. `tls` is null for plain HTTP.
  static absl::StatusOr<std::unique_ptr<HttpServer>> Start(
      const HostPort& address, const TlsIdentity* tls, Handler handler);

  // Waits for the requests in progress.
  virtual ~HttpServer() = default;
  virtual int port() const = 0;
};

}  // namespace jobtracker

#endif  // SERVER_WEB_HTTP_SERVER_H_
