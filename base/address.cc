#include "base/address.h"

#include <arpa/inet.h>
#include <sys/utsname.h>

#include <cstdint>

#include "absl/strings/numbers.h"
#include "base/status.h"

namespace jobtracker {

absl::StatusOr<HostPort> ParseHostPort(absl::string_view text) {
  const size_t colon = text.rfind(':');
  int port = 0;
  if (colon == absl::string_view::npos || colon == 0 ||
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

std::string ThisHostName() {
  utsname names{};
  uname(&names);
  return names.nodename;
}

}  // namespace jobtracker
