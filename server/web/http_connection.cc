#include "server/web/http_connection.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <string>
#include <utility>

#include "absl/cleanup/cleanup.h"

namespace jobtracker {
namespace {

constexpr size_t kMaxRequestBytes = 64 << 10;
constexpr Duration kMaxRequestTime = std::chrono::seconds(5);
constexpr Duration kMaxConnectionTime = std::chrono::minutes(1);
constexpr size_t kTlsRecordBytes = 16 << 10;

void SetSocketTimeout(const UniqueFd& socket, int name, time_t seconds) {
  const timeval timeout = {.tv_sec = seconds};
  setsockopt(socket.get(), SOL_SOCKET, name, &timeout, sizeof(timeout));
}

}  // namespace

TlsContext MakeTlsContext(const TlsIdentity& identity) {
  TlsContext context(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  if (context == nullptr) std::abort();
  const std::string pem = identity.certificate + "\n" + identity.key;
  const auto open = [&pem] {
    return std::unique_ptr<BIO, decltype(&BIO_free)>(
        BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())), BIO_free);
  };
  // The server's certificate comes first, and then any intermediate ones.
  const auto certificates = open();
  for (bool is_first = true; X509* next = PEM_read_bio_X509(
                                 certificates.get(), nullptr, nullptr, nullptr);
       is_first = false) {
    is_first ? SSL_CTX_use_certificate(context.get(), next)
             : SSL_CTX_add1_chain_cert(context.get(), next);
    X509_free(next);
  }
  EVP_PKEY* key =
      PEM_read_bio_PrivateKey(open().get(), nullptr, nullptr, nullptr);
  const absl::Cleanup release = [key] { EVP_PKEY_free(key); };
  SSL_CTX_use_PrivateKey(context.get(), key);
  return context;
}

HttpConnection::HttpConnection(UniqueFd socket, SSL_CTX* tls)
    : socket_(std::move(socket)) {
  // Browsers open connections before they need them, and each holds a thread.
  SetSocketTimeout(socket_, SO_RCVTIMEO, 1);
  SetSocketTimeout(socket_, SO_SNDTIMEO, 5);
  if (tls == nullptr) return;
  tls_.reset(SSL_new(tls));
  if (tls_ == nullptr) std::abort();
  // OpenSSL sees only memory buffers, so the limits cover the handshake too.
  SSL_set_bio(tls_.get(), BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
  SSL_set_accept_state(tls_.get());
}

HttpConnection::~HttpConnection() {
  if (tls_ == nullptr) return;
  SSL_shutdown(tls_.get());
  FlushTls();
}

size_t HttpConnection::Read(std::span<char> buffer) {
  if (tls_ == nullptr) return Receive(buffer);
  while (true) {
    // SSL_get_error would report what this thread's last connection left.
    ERR_clear_error();
    size_t size = 0;
    const int result =
        SSL_read_ex(tls_.get(), buffer.data(), buffer.size(), &size);
    const int error = SSL_get_error(tls_.get(), result);
    if (!FlushTls()) return 0;
    if (error != SSL_ERROR_WANT_READ) return size;
    size = Receive(buffer);
    if (size == 0) return 0;
    BIO_write(SSL_get_rbio(tls_.get()), buffer.data(), static_cast<int>(size));
  }
}

bool HttpConnection::Write(absl::string_view bytes) {
  if (tls_ == nullptr) return Send(bytes);
  for (size_t size = 0; !bytes.empty(); bytes.remove_prefix(size)) {
    if (SSL_write_ex(tls_.get(), bytes.data(),
                     std::min(bytes.size(), kTlsRecordBytes), &size) != 1 ||
        !FlushTls()) {
      return false;
    }
  }
  return true;
}

size_t HttpConnection::Receive(std::span<char> buffer) {
  const size_t room = std::min(buffer.size(), kMaxRequestBytes - received_);
  if (room == 0 || Now() - start_ > kMaxRequestTime) return 0;
  const size_t size = ReadSome(socket_.get(), buffer.data(), room).value_or(0);
  received_ += size;
  return size;
}

bool HttpConnection::Send(absl::string_view bytes) {
  while (!bytes.empty() && !send_failed_) {
    const ssize_t size =
        Now() - start_ > kMaxConnectionTime
            ? -1
            : TEMP_FAILURE_RETRY(send(socket_.get(), bytes.data(), bytes.size(),
                                      MSG_NOSIGNAL));
    send_failed_ = size < 0;
    if (!send_failed_) bytes.remove_prefix(size);
  }
  return !send_failed_;
}

bool HttpConnection::FlushTls() {
  BIO* const output = SSL_get_wbio(tls_.get());
  char* bytes = nullptr;
  const size_t size = BIO_get_mem_data(output, &bytes);
  const bool sent = Send({bytes, size});
  BIO_reset(output);
  return sent;
}

}  // namespace jobtracker
