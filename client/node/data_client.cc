#include "client/node/data_client.h"

#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/impl/codegen/proto_utils.h>

#include <chrono>
#include <string>

#include "base/text.h"
#include "client/connection/channel.h"
#include "proto/transport/rpc.h"

namespace jobtracker {
namespace {

class GrpcDataClient final : public DataClient {
 public:
  // To gRPC, a call with one answer is a stream of one message.
  absl::Status Call(const v1::DataServer& server, const Message& request,
                    Duration max_silence, Message& response,
                    absl::FunctionRef<void()> on_response) override {
    grpc::CompletionQueue queue;
    grpc::ClientContext context;
    context.AddMetadata(kAuthorizationMetadata, kBearerPrefix + server.grant());
    bool has_timed_out = false;
    // Waits for the one operation that is under way.
    const auto completes = [&] {
      void* tag = nullptr;
      bool ok = false;
      if (queue.AsyncNext(&tag, &ok,
                          std::chrono::system_clock::now() + max_silence) ==
          grpc::CompletionQueue::TIMEOUT) {
        has_timed_out = true;
        context.TryCancel();
        queue.Next(&tag, &ok);
      }
      return ok;
    };

    const auto call = grpc::TemplatedGenericStub<Message, Message>(
                          channels_.To(server.address(), server.authority(),
                                       server.server_name()))
                          .PrepareCall(&context, MethodFor(request), &queue);
    call->StartCall(this);
    bool is_open = completes();
    if (is_open) {
      call->WriteLast(request, {}, this);
      completes();
    }
    while (is_open) {
      call->Read(&response, this);
      is_open = completes();
      if (is_open) on_response();
    }
    grpc::Status status;
    call->Finish(&status, this);
    completes();
    if (has_timed_out) {
      return absl::UnavailableError("nothing came for " +
                                    FormatDuration(max_silence));
    }
    // A worker that is stopping cancels its calls.
    if (status.error_code() == grpc::CANCELLED) {
      return absl::UnavailableError(status.error_message());
    }
    return FromGrpc(status);
  }

 private:
  WorkerChannels channels_;
};

}  // namespace

std::unique_ptr<DataClient> DataClient::Create() {
  return std::make_unique<GrpcDataClient>();
}

}  // namespace jobtracker
