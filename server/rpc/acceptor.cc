#include "server/rpc/acceptor.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstring>
#include <set>
#include <string>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/strip.h"
#include "base/log.h"
#include "base/status.h"

namespace jobtracker {
namespace {

constexpr Duration kAcceptRetryDelay = std::chrono::milliseconds(50);
constexpr Duration kAcceptWarningInterval = std::chrono::seconds(10);

void SetSocketFlag(int socket, int level, int name, int value) {
  setsockopt(socket, level, name, &value, sizeof(value));
}

// Binds to `port`, and sets it to the one picked if it was 0. kAlreadyExists if
// the port is in use.
absl::StatusOr<UniqueFd> ListenOn(const addrinfo& address, int& port) {
  UniqueFd socket(::socket(address.ai_family,
                           SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (!socket.is_open()) return ErrnoError("socket");
  SetSocketFlag(socket.get(), SOL_SOCKET, SO_REUSEADDR, 1);
  if (address.ai_family == AF_INET6) {
    SetSocketFlag(socket.get(), IPPROTO_IPV6, IPV6_V6ONLY, 0);
  }
  // An IPv4 address is shorter, and has its port in the same place.
  sockaddr_in6 bound = {};
  socklen_t size = address.ai_addrlen;
  std::memcpy(&bound, address.ai_addr, size);
  bound.sin6_port = htons(port);
  auto* generic = reinterpret_cast<sockaddr*>(&bound);
  if (bind(socket.get(), generic, size) != 0 ||
      listen(socket.get(), INT32_MAX) != 0 ||
      getsockname(socket.get(), generic, &size) != 0) {
    return errno == EADDRINUSE ? absl::AlreadyExistsError("the port is in use")
                               : ErrnoError("bind");
  }
  port = ntohs(bound.sin6_port);
  return socket;
}

// A new descriptor gets the lowest free number, so a high one shows that few
// are left.
bool IsAmongTheLast(int descriptor, int count) {
  rlimit limit = {};
  getrlimit(RLIMIT_NOFILE, &limit);
  return std::cmp_greater_equal(int64_t{descriptor} + count, limit.rlim_cur);
}

}  // namespace

absl::StatusOr<std::unique_ptr<Acceptor>> Acceptor::Listen(const HostPort& at) {
  const std::string host(
      absl::StripSuffix(absl::StripPrefix(at.host, "["), "]"));
  const addrinfo hints = {.ai_socktype = SOCK_STREAM};
  addrinfo* addresses = nullptr;
  if (const int error =
          getaddrinfo(host.c_str(), nullptr, &hints, &addresses)) {
    return absl::UnavailableError(gai_strerror(error));
  }
  const absl::Cleanup release = [addresses] { freeaddrinfo(addresses); };

  std::unique_ptr<Acceptor> acceptor(new Acceptor);
  acceptor->port_ = at.port;
  absl::Status failure;
  std::set<std::string> seen;
  for (const addrinfo* next = addresses; next != nullptr;
       next = next->ai_next) {
    if (!seen.emplace(reinterpret_cast<const char*>(next->ai_addr),
                      next->ai_addrlen)
             .second) {
      continue;
    }
    absl::StatusOr<UniqueFd> socket = ListenOn(*next, acceptor->port_);
    // The process that has the port would get some of the connections.
    if (absl::IsAlreadyExists(socket.status())) return socket.status();
    failure.Update(socket.status());
    if (socket.ok()) acceptor->sockets_.push_back(*std::move(socket));
  }
  // A name may have addresses that this machine does not, such as IPv6 ones.
  if (acceptor->sockets_.empty()) return failure;
  return acceptor;
}

Acceptor::~Acceptor() {
  stop_.Raise();
  // This wakes the thread's poll.
  for (const UniqueFd& socket : sockets_) shutdown(socket.get(), SHUT_RDWR);
  if (thread_.joinable()) thread_.join();
}

void Acceptor::Start(int spared, Handler handle) {
  thread_ = std::thread(
      [this, spared, handle = std::move(handle)] { Run(spared, handle); });
}

void Acceptor::Run(int spared, const Handler& handle) {
  std::vector<pollfd> polled;
  for (const UniqueFd& socket : sockets_) {
    polled.push_back({.fd = socket.get(), .events = POLLIN});
  }
  for (Duration pause{}; !stop_.WaitFor(pause);) {
    // Not all kernels end a poll when its socket is shut down.
    constexpr int kLongestPollMillis = 200;
    const int ready = poll(polled.data(), polled.size(), kLongestPollMillis);
    pause = ready < 0 ? kAcceptRetryDelay : Duration::zero();
    for (const pollfd& socket : polled) {
      if (ready <= 0 || socket.revents == 0) continue;
      const int connection = accept4(socket.fd, nullptr, nullptr, SOCK_CLOEXEC);
      if (connection < 0) {
        // These concern one caller, or mean that the acceptor is stopping.
        if (errno == EAGAIN || errno == ECONNABORTED || errno == EINVAL)
          continue;
        Warn(errno);
        pause = kAcceptRetryDelay;
      } else if (IsAmongTheLast(connection, spared)) {
        close(connection);
        Warn(EMFILE);
      } else {
        SetSocketFlag(connection, IPPROTO_TCP, TCP_NODELAY, 1);
        handle(connection);
      }
    }
  }
}

void Acceptor::Warn(int error) {
  if (Now() < next_warning_) return;
  next_warning_ = Now() + kAcceptWarningInterval;
  LogWarning("turning callers away from port ", port_,
             " for now: ", std::strerror(error));
}

}  // namespace jobtracker
