#include "worker/shuffle/shuffle_server.h"

#include <grpcpp/resource_quota.h>
#include <grpcpp/server.h>

#include <chrono>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "absl/strings/strip.h"
#include "base/certificates.h"
#include "base/status.h"
#include "jobtracker/v1/shuffle_service.grpc.pb.h"
#include "proto/transport/rpc_server.h"

namespace jobtracker {
namespace {

constexpr int kMaxShuffleThreads = 64;
constexpr size_t kMaxShuffleBufferBytes = size_t{1} << 30;

absl::string_view KeyIn(absl::string_view authorization) {
  return absl::StripPrefix(authorization, kBearerPrefix);
}

class GrpcShuffleServer final : public ShuffleServer,
                                private v1::ShuffleService::Service {
 public:
  explicit GrpcShuffleServer(MapOutputStore& store) : store_(store) {}

  ~GrpcShuffleServer() override {
    if (server_ != nullptr) server_->Shutdown(std::chrono::system_clock::now());
  }

  absl::Status Listen(const ShuffleAddresses& addresses) {
    ASSIGN_OR_RETURN(const TlsIdentity tls, MakeTlsIdentity());
    const std::string address =
        absl::StrCat(addresses.listen.host, ":", addresses.listen.port);
    grpc::ServerBuilder builder;
    int port = 0;
    ListenSecurely(
        builder, address, {tls.key, tls.certificate},
        [this](absl::string_view /*method*/, absl::string_view authorization) {
          if (store_.IsKey(KeyIn(authorization))) return absl::OkStatus();
          return absl::UnauthenticatedError(
              "the worker has no map output for this key");
        },
        &port);
    builder.SetResourceQuota(grpc::ResourceQuota("shuffle")
                                 .Resize(kMaxShuffleBufferBytes)
                                 .SetMaxThreads(kMaxShuffleThreads));
    builder.RegisterService(static_cast<v1::ShuffleService::Service*>(this));
    server_ = builder.BuildAndStart();
    if (server_ == nullptr) {
      return absl::FailedPreconditionError(
          absl::StrCat("cannot serve map output on ", address,
                       "; choose another port with --advertise"));
    }
    endpoint_.set_address(absl::StrCat(addresses.advertised_host, ":", port));
    endpoint_.set_authority(tls.authority);
    endpoint_.set_server_name(tls.server_name);
    return absl::OkStatus();
  }

  const v1::ShuffleEndpoint& endpoint() const override { return endpoint_; }

 private:
  grpc::Status ReadMapOutput(grpc::ServerContext* context,
                             const v1::ReadMapOutputRequest* request,
                             v1::ReadMapOutputResponse* response) override {
    auto piece =
        store_.Read(*request, KeyIn(FindMetadata(context->client_metadata(),
                                                 kAuthorizationMetadata)));
    if (piece.ok()) *response = std::move(*piece);
    return ToGrpc(piece.status());
  }

  MapOutputStore& store_;
  v1::ShuffleEndpoint endpoint_;
  std::unique_ptr<grpc::Server> server_;
};

absl::StatusOr<std::string> AddressTowardTracker(const v1::Access& access,
                                                 const std::string& tracker) {
  std::vector<std::string> trackers = {tracker.empty() ? access.address()
                                                       : tracker};
  if (tracker.empty()) {
    trackers.insert(trackers.end(), access.trackers().begin(),
                    access.trackers().end());
  }
  absl::StatusOr<std::string> own;
  for (const std::string& address : trackers) {
    ASSIGN_OR_RETURN(const HostPort peer, ParseHostPort(address));
    own = peer.host == "localhost" ? "127.0.0.1" : AddressToward(peer);
    if (own.ok()) break;
  }
  return own;
}

}  // namespace

absl::StatusOr<ShuffleAddresses> ChooseShuffleAddresses(
    const v1::Access& access, const std::string& tracker,
    const std::string& advertise) {
  ASSIGN_OR_RETURN(const std::string own,
                   AddressTowardTracker(access, tracker));
  if (advertise.empty()) return ShuffleAddresses{{own, 0}, own};
  ASSIGN_OR_RETURN(const HostPort given, ParseHostPort(advertise));
  if (IsWildcard(given.host)) {
    return Invalid(
        "--advertise needs an address that other workers can dial, not ",
        given.host);
  }
  if (IsLoopback(given.host)) return ShuffleAddresses{given, given.host};
  ASSIGN_OR_RETURN(const HostPort published, ParseHostPort(access.address()));
  if (IsLoopback(own) && IsLoopback(published.host)) {
    return ShuffleAddresses{{own, given.port}, given.host};
  }
  // The address may be a gateway's, and none of this machine's.
  return ShuffleAddresses{
      {given.host.starts_with('[') ? "[::]" : "0.0.0.0", given.port},
      given.host};
}

absl::StatusOr<std::unique_ptr<ShuffleServer>> ShuffleServer::Start(
    const ShuffleAddresses& addresses, MapOutputStore& store) {
  auto server = std::make_unique<GrpcShuffleServer>(store);
  RETURN_IF_ERROR(server->Listen(addresses));
  return server;
}

}  // namespace jobtracker
