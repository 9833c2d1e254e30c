#ifndef SERVER_RPC_CALL_QUEUE_H_
#define SERVER_RPC_CALL_QUEUE_H_

#include <grpcpp/completion_queue.h>
#include <grpcpp/server_context.h>
#include <grpcpp/support/async_unary_call.h>

#include <functional>
#include <memory>
#include <thread>
#include <utility>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "proto/transport/rpc.h"
#include "server/core/reply.h"

namespace jobtracker {

// Serves unary calls that may wait long for their answers, and holds no thread
// for them. It uses a completion queue, because gRPC 1.51's callback API is
// slower and sleeps for 100 ms whenever it has been idle.
class CallQueue {
 public:
  // Runs on the queue's thread if the caller goes away before its answer. The
  // reply must still be sent or dropped.
  using OnHangUp = absl::AnyInvocable<void()>;
  // Runs on the queue's thread, and must not block. May return null.
  template <typename Request, typename Response>
  using Handler = std::function<OnHangUp(grpc::ServerContext&, const Request&,
                                         Reply<Response>)>;

  explicit CallQueue(std::unique_ptr<grpc::ServerCompletionQueue> queue)
      : queue_(std::move(queue)) {}

  // `ask` is the service's generated Request... function. Call before Start.
  template <typename Request, typename Response, typename Service, typename Ask>
  void Serve(Service* service, Ask ask, Handler<Request, Response> handler) {
    using C = Call<Request, Response>;
    auto method = std::make_shared<typename C::Method>(
        [this, service, ask](C& call) {
          (service->*ask)(&call.context, &call.request, &call.writer,
                          queue_.get(), queue_.get(), &call.arrived);
        },
        std::move(handler));
    starters_.emplace_back([this, method] { Expect<C>(method.get()); });
  }

  // Call Start once the server has started, and Stop once it has shut down.
  void Start() {
    constexpr int kCallsExpected = 64;
    for (const auto& expect_one : starters_) {
      for (int i = 0; i < kCallsExpected; ++i) expect_one();
    }
    thread_ = std::thread([this] { Run(); });
  }

  void Stop() {
    queue_->Shutdown();
    thread_.joinable() ? thread_.join() : Run();
  }

 private:
  using Event = std::function<void(bool ok)>;

  template <typename Request, typename ResponseType>
  struct Call {
    using Response = ResponseType;
    struct Method {
      std::function<void(Call&)> ask;
      Handler<Request, Response> handle;
    };

    grpc::ServerContext context;
    Request request;
    grpc::ServerAsyncResponseWriter<Response> writer{&context};
    OnHangUp on_hang_up;
    Event arrived;
    Event answered;
    Event ended;
    // The last of the three events frees the call.
    int events_left = 3;
  };

  template <typename C>
  void Expect(const typename C::Method* method) {
    auto* call = new C;
    call->answered = [call](bool) { Release(call); };
    call->ended = [call](bool) {
      if (call->context.IsCancelled() && call->on_hang_up) call->on_hang_up();
      Release(call);
    };
    call->arrived = [this, method, call](bool ok) {
      if (!ok) {  // The server is shutting down. No other event will come.
        delete call;
        return;
      }
      Expect<C>(method);
      call->on_hang_up =
          method->handle(call->context, call->request, ReplyTo(call));
      // The caller may have hung up already: `ended` can come before `arrived`.
      if (call->events_left < 3 && call->on_hang_up) call->on_hang_up();
      Release(call);
    };
    call->context.AsyncNotifyWhenDone(&call->ended);
    method->ask(*call);
  }

  template <typename C>
  static Reply<typename C::Response> ReplyTo(C* call) {
    return Reply<typename C::Response>(
        [call](const absl::StatusOr<typename C::Response>& result) {
          if (result.ok()) {
            call->writer.Finish(*result, grpc::Status::OK, &call->answered);
          } else {
            call->writer.FinishWithError(ToGrpc(result.status()),
                                         &call->answered);
          }
        });
  }

  template <typename C>
  static void Release(C* call) {
    if (--call->events_left == 0) delete call;
  }

  void Run() {
    void* tag = nullptr;
    bool ok = false;
    while (queue_->Next(&tag, &ok)) {
      // The event may free the call that holds it.
      const Event event = std::move(*static_cast<Event*>(tag));
      event(ok);
    }
  }

  std::unique_ptr<grpc::ServerCompletionQueue> queue_;
  std::vector<std::function<void()>> starters_;
  std::thread thread_;
};

}  // namespace jobtracker

#endif  // SERVER_RPC_CALL_QUEUE_H_
