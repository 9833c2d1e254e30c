// What the tracker's and the workers' gRPC servers have in common.

#ifndef PROTO_TRANSPORT_RPC_SERVER_H_
#define PROTO_TRANSPORT_RPC_SERVER_H_

#include <grpcpp/security/auth_metadata_processor.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server_builder.h>

#include <functional>
#include <memory>
#include <string>
#include <utility>

#include "proto/transport/rpc.h"

namespace jobtracker {

// Runs before every call to every service, gRPC's own included, so that no
// message from an unauthorized caller is read.
class AuthorizationCheck final : public grpc::AuthMetadataProcessor {
 public:
  using Authorize = std::function<absl::Status(
      absl::string_view method, absl::string_view authorization)>;

  explicit AuthorizationCheck(Authorize authorize)
      : authorize_(std::move(authorize)) {}

  bool IsBlocking() const override { return false; }

  grpc::Status Process(const InputMetadata& metadata,
                       grpc::AuthContext* /*context*/,
                       OutputMetadata* /*consumed*/,
                       OutputMetadata* /*response*/) override {
    return ToGrpc(authorize_(FindMetadata(metadata, ":path"),
                             FindMetadata(metadata, kAuthorizationMetadata)));
  }

 private:
  const Authorize authorize_;
};

inline std::shared_ptr<grpc::ServerCredentials> SecureServerCredentials(
    const grpc::SslServerCredentialsOptions::PemKeyCertPair& identity,
    AuthorizationCheck::Authorize authorize) {
  grpc::SslServerCredentialsOptions options;
  options.pem_key_cert_pairs.push_back(identity);
  auto credentials = grpc::SslServerCredentials(options);
  credentials->SetAuthMetadataProcessor(
      std::make_shared<AuthorizationCheck>(std::move(authorize)));
  return credentials;
}

inline void ConfigureConnections(grpc::ServerBuilder& builder) {
  // A caller that never finishes its handshake must not hold a descriptor for
  // long.
  builder.AddChannelArgument(GRPC_ARG_SERVER_HANDSHAKE_TIMEOUT_MS,
                             kKeepaliveMillis);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, kKeepaliveMillis);
  builder.AddChannelArgument(
      GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS,
      kKeepaliveMillis / 2);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  builder.SetMaxReceiveMessageSize(kMaxMessageBytes);
}

// `port` is set when the server starts.
inline void ListenSecurely(
    grpc::ServerBuilder& builder, const std::string& address,
    const grpc::SslServerCredentialsOptions::PemKeyCertPair& identity,
    AuthorizationCheck::Authorize authorize, int* port) {
  builder.AddListeningPort(
      address, SecureServerCredentials(identity, std::move(authorize)), port);
  // Without this, a second server could share the port and get half the calls.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  ConfigureConnections(builder);
}

}  // namespace jobtracker

#endif  // PROTO_TRANSPORT_RPC_SERVER_H_
