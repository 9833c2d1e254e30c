#include "client/connection/channel.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include "absl/base/internal/sysinfo.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "proto/transport/rpc.h"

namespace jobtracker {

std::shared_ptr<grpc::Channel> Dial(const std::string& address,
                                    const std::string& authority,
                                    const std::string& server_name,
                                    Traffic traffic) {
  // gRPC 1.51 takes a mutex between connect() and reading errno. A process's
  // first wait for a mutex looks up the processor's frequency, which overwrites
  // errno, and a good connection then fails. Looking it up now prevents that.
  absl::base_internal::NominalCPUFrequency();

  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 500);
  arguments.SetInt(GRPC_ARG_DNS_MIN_TIME_BETWEEN_RESOLUTIONS_MS, 1000);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, kKeepaliveMillis);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  if (traffic == Traffic::kLight) {
    arguments.SetInt(GRPC_ARG_HTTP2_BDP_PROBE, 0);
    arguments.SetInt(GRPC_ARG_HTTP2_STREAM_LOOKAHEAD_BYTES, kFixedWindowBytes);
  }
  arguments.SetMaxReceiveMessageSize(kMaxMessageBytes);
  arguments.SetSslTargetNameOverride(server_name);
  return grpc::CreateCustomChannel(
      "dns:///" + address, grpc::SslCredentials({.pem_root_certs = authority}),
      arguments);
}

std::shared_ptr<grpc::Channel> WorkerChannels::To(
    const std::string& address, const std::string& authority,
    const std::string& server_name) {
  constexpr size_t kMaxChannels = 64;
  const MutexLock lock(mutex_);
  if (channels_.size() == kMaxChannels && !channels_.contains(authority)) {
    channels_.erase(channels_.begin());
  }
  std::shared_ptr<grpc::Channel>& channel = channels_[authority];
  if (channel == nullptr)
    channel = Dial(address, authority, server_name, Traffic::kBulk);
  return channel;
}

std::string MethodFor(const google::protobuf::Message& request) {
  const google::protobuf::Descriptor* type = request.GetDescriptor();
  const google::protobuf::ServiceDescriptor& service =
      *type->file()->service(0);
  int index = 0;
  while (service.method(index)->input_type() != type) ++index;
  return absl::StrCat("/", service.full_name(), "/",
                      service.method(index)->name());
}

// gRPC has no status code for this, so the message is matched.
bool IsWrongCertificate(const absl::Status& status) {
  return absl::IsUnavailable(status) &&
         (absl::StrContains(status.message(), "Ssl handshake failed") ||
          absl::StrContains(status.message(), "is not in peer certificate"));
}

}  // namespace jobtracker
