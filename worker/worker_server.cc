#include "worker/worker_server.h"

#include <grpcpp/resource_quota.h>
#include <grpcpp/server.h>

#include <chrono>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "base/certificates.h"
#include "base/status.h"
#include "jobtracker/v1/shuffle_service.grpc.pb.h"
#include "proto/transport/rpc_server.h"
#include "worker/data/data_service.h"

namespace jobtracker {
namespace {

constexpr int kMaxShuffleThreads = 64;
constexpr size_t kMaxBufferBytes = size_t{1} << 30;

class GrpcWorkerServer final : public WorkerServer,
                               private v1::ShuffleService::Service {
 public:
  GrpcWorkerServer(MapOutputStore& store, const ServedData& data)
      : store_(store), data_(data), data_service_(MakeDataService(data)) {}

  ~GrpcWorkerServer() override {
    if (server_ != nullptr) server_->Shutdown(std::chrono::system_clock::now());
  }

  absl::Status Listen(const ServerAddresses& addresses) {
    ASSIGN_OR_RETURN(const TlsIdentity tls, MakeTlsIdentity());
    const std::string address =
        absl::StrCat(addresses.listen.host, ":", addresses.listen.port);
    grpc::ServerBuilder builder;
    int port = 0;
    ListenSecurely(
        builder, address, {tls.key, tls.certificate},
        [this](absl::string_view method, absl::string_view authorization) {
          if (absl::StartsWith(method, "/jobtracker.v1.DataService/")) {
            return data_.Authenticate(BearerToken(authorization)).status();
          }
          if (store_.IsKey(BearerToken(authorization))) return absl::OkStatus();
          return absl::UnauthenticatedError(
              "the worker has no map output for this key");
        },
        &port);
    builder.SetResourceQuota(
        grpc::ResourceQuota("worker")
            .Resize(kMaxBufferBytes)
            .SetMaxThreads(kMaxShuffleThreads + kMaxDataCalls));
    builder.RegisterService(static_cast<v1::ShuffleService::Service*>(this));
    builder.RegisterService(data_service_.get());
    server_ = builder.BuildAndStart();
    if (server_ == nullptr) {
      return absl::FailedPreconditionError(
          absl::StrCat("cannot serve map output and data on ", address,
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
    auto piece = store_.Read(
        *request, BearerToken(FindMetadata(context->client_metadata(),
                                           kAuthorizationMetadata)));
    if (piece.ok()) *response = std::move(*piece);
    return ToGrpc(piece.status());
  }

  MapOutputStore& store_;
  const ServedData& data_;
  const std::unique_ptr<grpc::Service> data_service_;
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

absl::StatusOr<ServerAddresses> ChooseServerAddresses(
    const v1::Access& access, const std::string& tracker,
    const std::string& advertise) {
  ASSIGN_OR_RETURN(const std::string own,
                   AddressTowardTracker(access, tracker));
  if (advertise.empty()) return ServerAddresses{{own, 0}, own};
  ASSIGN_OR_RETURN(const HostPort given, ParseHostPort(advertise));
  if (IsWildcard(given.host)) {
    return Invalid(
        "--advertise needs an address that other workers can dial, not ",
        given.host);
  }
  if (IsLoopback(given.host)) return ServerAddresses{given, given.host};
  ASSIGN_OR_RETURN(const HostPort published, ParseHostPort(access.address()));
  if (IsLoopback(own) && IsLoopback(published.host)) {
    return ServerAddresses{{own, given.port}, given.host};
  }
  // The address may be a gateway's, and none of this machine's.
  return ServerAddresses{
      {given.host.starts_with('[') ? "[::]" : "0.0.0.0", given.port},
      given.host};
}

absl::StatusOr<std::unique_ptr<WorkerServer>> WorkerServer::Start(
    const ServerAddresses& addresses, MapOutputStore& store,
    const ServedData& data) {
  auto server = std::make_unique<GrpcWorkerServer>(store, data);
  RETURN_IF_ERROR(server->Listen(addresses));
  return server;
}

}  // namespace jobtracker
