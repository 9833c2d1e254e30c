#ifndef BASE_ADDRESS_H_
#define BASE_ADDRESS_H_

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace jobtracker {

struct HostPort {
  std::string host;  // An IPv6 address keeps its brackets.
  int port = 0;
};

absl::StatusOr<HostPort> ParseHostPort(absl::string_view text);

// Goes by the spelling alone: "localhost", 127.x.x.x or [::1].
bool IsLoopback(const std::string& host);

std::string ThisHostName();

}  // namespace jobtracker

#endif  // BASE_ADDRESS_H_
