#include "base/address.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <sys/utsname.h>

#include <array>
#include <cstdint>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "base/status.h"

namespace jobtracker {

absl::StatusOr<HostPort> ParseHostPort(absl::string_view text) {
  const size_t colon = text.rfind(':');
  int port = 0;
  if (colon == absl::string_view::npos || colon == 0 ||
      absl::StrContains(text, '/') ||
      !absl::SimpleAtoi(text.substr(colon + 1), &port) || port < 0 ||
      port > UINT16_MAX) {
    return Invalid("'", text, "' is not HOST:PORT");
  }
  return HostPort{std::string(text.substr(0, colon)), port};
}

bool IsLoopback(const std::string& host) {
  in_addr address{};
  if (inet_pton(AF_INET, host.c_str(), &address) == 1) {
    return ntohl(address.s_addr) >> 24 == IN_LOOPBACKNET;
  }
  return host == "localhost" || host == "[::1]";
}

bool IsWildcard(const std::string& host) {
  return host == "0.0.0.0" || host == "[::]";
}

std::string ThisHostAddress() {
  ifaddrs* interfaces = nullptr;
  getifaddrs(&interfaces);
  const absl::Cleanup release = [interfaces] { freeifaddrs(interfaces); };
  for (const ifaddrs* one = interfaces; one != nullptr; one = one->ifa_next) {
    if (one->ifa_addr == nullptr || one->ifa_addr->sa_family != AF_INET ||
        (one->ifa_flags & (IFF_UP | IFF_LOOPBACK)) != IFF_UP) {
      continue;
    }
    std::array<char, INET_ADDRSTRLEN> text;
    return inet_ntop(
        AF_INET, &reinterpret_cast<const sockaddr_in*>(one->ifa_addr)->sin_addr,
        text.data(), text.size());
  }
  return "127.0.0.1";
}

std::string ThisHostName() {
  utsname names{};
  uname(&names);
  return names.nodename;
}

}  // namespace jobtracker
