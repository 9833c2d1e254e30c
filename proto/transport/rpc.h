// What both ends of a connection must agree on, beyond the .proto files.

#ifndef PROTO_TRANSPORT_RPC_H_
#define PROTO_TRANSPORT_RPC_H_

#include <grpcpp/support/status.h>
#include <grpcpp/support/string_ref.h>

#include <map>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/strip.h"

namespace jobtracker {

inline constexpr const char* kAuthorizationMetadata = "authorization";
inline constexpr const char* kBearerPrefix = "Bearer ";
inline constexpr const char* kTrackersMetadata = "jobtracker-trackers";

inline constexpr int kMaxMessageBytes = 32 << 20;

// Each end pings a silent connection this often, and allows the other to.
inline constexpr int kKeepaliveMillis = 20'000;
// How much of a call may be on its way, on a connection to the tracker. gRPC
// would find that out by pings, which would be much of a large tracker's work.
inline constexpr int kFixedWindowBytes = 4 << 20;

// Empty if there is no such key.
inline absl::string_view FindMetadata(
    const std::multimap<grpc::string_ref, grpc::string_ref>& metadata,
    const char* key) {
  const auto found = metadata.find(key);
  if (found == metadata.end()) return "";
  return {found->second.data(), found->second.size()};
}

inline absl::string_view BearerToken(absl::string_view authorization) {
  return absl::StripPrefix(authorization, kBearerPrefix);
}

// gRPC and Abseil give their status codes the same numbers.
inline grpc::Status ToGrpc(const absl::Status& status) {
  // The message travels percent-encoded in metadata, which holds 8 KiB.
  constexpr size_t kMaxErrorBytes = 2000;
  return {static_cast<grpc::StatusCode>(status.code()),
          std::string(status.message().substr(0, kMaxErrorBytes))};
}

inline absl::Status FromGrpc(const grpc::Status& status) {
  return {static_cast<absl::StatusCode>(status.error_code()),
          status.error_message()};
}

}  // namespace jobtracker

#endif  // PROTO_TRANSPORT_RPC_H_
