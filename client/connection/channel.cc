#include "client/connection/channel.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include "absl/strings/match.h"
#include "proto/transport/rpc.h"

namespace jobtracker {

std::shared_ptr<grpc::Channel> Dial(const std::string& address,
                                    const std::string& authority,
                                    const std::string& server_name) {
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 500);
  arguments.SetInt(GRPC_ARG_DNS_MIN_TIME_BETWEEN_RESOLUTIONS_MS, 1000);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, kKeepaliveMillis);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  arguments.SetMaxReceiveMessageSize(kMaxMessageBytes);
  arguments.SetSslTargetNameOverride(server_name);
  return grpc::CreateCustomChannel(
      "dns:///" + address, grpc::SslCredentials({.pem_root_certs = authority}),
      arguments);
}

// gRPC has no status code for this, so the message is matched.
bool IsWrongCertificate(const absl::Status& status) {
  return absl::IsUnavailable(status) &&
         (absl::StrContains(status.message(), "Ssl handshake failed") ||
          absl::StrContains(status.message(), "is not in peer certificate"));
}

}  // namespace jobtracker
