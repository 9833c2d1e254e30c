#include "server/rpc/listener.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/resource_quota.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server_builder.h>

#include <functional>

#include "absl/strings/str_cat.h"
#include "proto/transport/rpc.h"
#include "proto/transport/rpc_server.h"

namespace jobtracker {
namespace {

// With these, CallLimiter can still refuse calls and say why. gRPC says little
// when it runs out of threads.
constexpr int kSpareThreads = 200;
// Past this, gRPC drops calls. The limit on a message's size does not bound
// memory, since gRPC checks it only once the whole message has arrived.
constexpr size_t kMaxBufferedBytes = size_t{4} << 30;
// Kept free for the store, the configuration file and the health check.
constexpr int kDescriptorsSparedByCalls = 16;

using GrpcAcceptor = grpc::experimental::ExternalConnectionAcceptor;

// Either wildcard means both IPv6 and IPv4, as far as the machine has them.
absl::StatusOr<std::unique_ptr<Acceptor>> ListenForCalls(const HostPort& at) {
  if (!IsWildcard(at.host)) return Acceptor::Listen(at);
  auto both = Acceptor::Listen({"[::]", at.port});
  if (both.ok() || absl::IsAlreadyExists(both.status())) return both;
  return Acceptor::Listen({"0.0.0.0", at.port});
}

void HandToGrpc(int connection, GrpcAcceptor& to_grpc) {
  fcntl(connection, F_SETFL, O_NONBLOCK);
  GrpcAcceptor::NewConnectionParameters parameters;
  parameters.fd = connection;
  to_grpc.HandleNewConnection(&parameters);
}

}  // namespace

absl::StatusOr<std::unique_ptr<Listener>> Listener::Start(
    const Backend& backend, const TlsIdentity& tls, const HostPort& at) {
  auto acceptor = ListenForCalls(at);
  if (!acceptor.ok()) {
    return absl::UnavailableError(absl::StrCat(
        "cannot listen on ", at.host, ":", at.port,
        ": the port is in use, or the address is not this machine's; choose "
        "another with --listen"));
  }
  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  builder.SetResourceQuota(
      grpc::ResourceQuota("calls")
          .Resize(kMaxBufferedBytes)
          .SetMaxThreads(CallLimiter::kMaxCalls + kSpareThreads));

  std::unique_ptr<Listener> listener(new Listener);
  listener->acceptor_ = *std::move(acceptor);
  ConfigureConnections(builder);
  // Debian's gRPC searches a list whenever it sets a timer, and the list grows
  // with the number of timers. A call needs none here for its deadline, since
  // its caller cancels it then.
  builder.AddChannelArgument(GRPC_ARG_ENABLE_DEADLINE_CHECKS, 0);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_BDP_PROBE, 0);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_STREAM_LOOKAHEAD_BYTES,
                             kFixedWindowBytes);
  const std::shared_ptr<GrpcAcceptor> to_grpc =
      builder.experimental().AddExternalConnectionAcceptor(
          grpc::ServerBuilder::experimental_type::ExternalConnectionType::
              FROM_FD,
          SecureServerCredentials(
              {tls.key, tls.certificate},
              std::bind_front(&Authorizer::Authorize, &backend.authorizer)));
  listener->queue_ = std::make_unique<CallQueue>(builder.AddCompletionQueue());
  auto& services = listener->services_;
  services.push_back(MakeJobService(backend));
  services.push_back(MakeAdminService(backend));
  services.push_back(MakePlanService(backend));
  services.push_back(MakeWorkerService(backend, *listener->queue_));
  services.push_back(MakeLeaderService(backend, *listener->queue_));
  for (const auto& service : services) builder.RegisterService(service.get());

  listener->server_ = builder.BuildAndStart();
  if (listener->server_ == nullptr) {
    return absl::UnavailableError("cannot start the gRPC server");
  }
  listener->queue_->Start();
  listener->acceptor_->Start(
      kDescriptorsSparedByCalls,
      [to_grpc](int connection) { HandToGrpc(connection, *to_grpc); });
  return listener;
}

Listener::~Listener() {
  constexpr auto kTimeToFinishCalls = std::chrono::milliseconds(200);
  acceptor_.reset();
  if (server_ != nullptr) {
    server_->Shutdown(std::chrono::system_clock::now() + kTimeToFinishCalls);
  }
  queue_->Stop();
}

}  // namespace jobtracker
