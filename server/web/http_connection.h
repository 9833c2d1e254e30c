#ifndef SERVER_WEB_HTTP_CONNECTION_H_
#define SERVER_WEB_HTTP_CONNECTION_H_

#include <openssl/ssl.h>

#include <cstddef>
#include <memory>
#include <span>

#include "absl/strings/string_view.h"
#include "base/certificates.h"
#include "base/clock.h"
#include "base/files.h"

namespace jobtracker {

using TlsContext = std::unique_ptr<SSL_CTX, decltype(&SSL_CTX_free)>;

TlsContext MakeTlsContext(const TlsIdentity& identity);

// The bytes of one connection to the HTTP port, with or without TLS. It limits
// how much the client may send, and for how long it may hold a thread.
class HttpConnection {
 public:
  // `tls` is null for plain HTTP.
  HttpConnection(UniqueFd socket, SSL_CTX* tls);
  ~HttpConnection();

  // Returns 0 at the end, on an error, or once a limit is reached.
  size_t Read(std::span<char> buffer);
  // Returns whether all was sent.
  bool Write(absl::string_view bytes);

 private:
  // These two use the socket itself, beneath TLS, and apply the limits.
  size_t Receive(std::span<char> buffer);
  bool Send(absl::string_view bytes);
  // Sends what OpenSSL has encrypted so far.
  bool FlushTls();

  const UniqueFd socket_;
  const Time start_ = Now();
  std::unique_ptr<SSL, decltype(&SSL_free)> tls_{nullptr, SSL_free};
  size_t received_ = 0;
  bool send_failed_ = false;
};

}  // namespace jobtracker

#endif  // SERVER_WEB_HTTP_CONNECTION_H_
