#include "worker/shuffle/shuffle_client.h"

#include <grpcpp/client_context.h>

#include <chrono>
#include <set>
#include <utility>

#include "base/mutex.h"
#include "base/status.h"
#include "client/connection/channel.h"
#include "jobtracker/v1/shuffle_service.grpc.pb.h"
#include "proto/transport/rpc.h"

namespace jobtracker {
namespace {

constexpr auto kPieceTimeout = std::chrono::seconds(10);

class GrpcShuffleClient final : public ShuffleClient {
 public:
  explicit GrpcShuffleClient(std::string key) : key_(std::move(key)) {}

  absl::StatusOr<v1::ReadMapOutputResponse> Read(
      const v1::ShuffleEndpoint& source,
      const v1::ReadMapOutputRequest& request) override {
    grpc::ClientContext context;
    context.AddMetadata(kAuthorizationMetadata, kBearerPrefix + key_);
    context.set_deadline(std::chrono::system_clock::now() + kPieceTimeout);
    v1::ReadMapOutputResponse response;
    const grpc::Status status =
        v1::ShuffleService::NewStub(Begin(source, context))
            ->ReadMapOutput(&context, request, &response);
    const MutexLock lock(mutex_);
    calls_.erase(&context);
    RETURN_IF_ERROR(FromGrpc(status));
    return response;
  }

  void Cancel() override {
    const MutexLock lock(mutex_);
    cancelled_ = true;
    for (grpc::ClientContext* call : calls_) call->TryCancel();
  }

 private:
  std::shared_ptr<grpc::Channel> Begin(const v1::ShuffleEndpoint& source,
                                       grpc::ClientContext& context) {
    const MutexLock lock(mutex_);
    calls_.insert(&context);
    if (cancelled_) context.TryCancel();
    return channels_.To(source.address(), source.authority(),
                        source.server_name());
  }

  const std::string key_;
  WorkerChannels channels_;
  Mutex mutex_;
  std::set<grpc::ClientContext*> calls_ ABSL_GUARDED_BY(mutex_);
  bool cancelled_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace

std::unique_ptr<ShuffleClient> ShuffleClient::Create(std::string key) {
  return std::make_unique<GrpcShuffleClient>(std::move(key));
}

}  // namespace jobtracker
