#include <functional>
#include <optional>
#include <utility>

#include "base/status.h"
#include "jobtracker/v1/leader_service.grpc.pb.h"
#include "server/rpc/services.h"

namespace jobtracker {
namespace {

class LeaderService final : public v1::LeaderService::AsyncService {
 public:
  LeaderService(const Backend& backend, CallQueue& queue) : backend_(backend) {
    queue.Serve<v1::AwaitLeadershipRequest, v1::AwaitLeadershipResponse>(
        this, &LeaderService::RequestAwaitLeadership,
        std::bind_front(&LeaderService::OnAwaitLeadership, this));
  }

 private:
  using LeaderReply = Reply<v1::AwaitLeadershipResponse>;

  CallQueue::OnHangUp OnAwaitLeadership(
      grpc::ServerContext& context, const v1::AwaitLeadershipRequest& request,
      LeaderReply reply) const {
    backend_.trackers.AddToReply(context);
    auto permit = AdmitIfUser(context);
    if (!permit.ok()) {
      reply.Send(permit.status());
      return nullptr;
    }
    backend_.leadership.Await(
        &context, request.after_epoch(),
        LeaderReply(
            [permit = *std::move(permit), reply = std::move(reply)](
                absl::StatusOr<v1::AwaitLeadershipResponse> result) mutable {
              permit.reset();
              reply.Send(std::move(result));
            }));
    return [this, key = &context] { backend_.leadership.Cancel(key); };
  }

  // A user's parked calls count like their other calls. Those of workers do
  // not, since any number of workers may share one credential.
  absl::StatusOr<std::optional<CallLimiter::Permit>> AdmitIfUser(
      const grpc::ServerContext& context) const {
    ASSIGN_OR_RETURN(const Caller caller,
                     backend_.authorizer.Identify(context));
    if (caller.role() != v1::ROLE_USER) return std::nullopt;
    ASSIGN_OR_RETURN(CallLimiter::Permit permit,
                     backend_.limiter.Admit(caller));
    return std::optional(std::move(permit));
  }

  const Backend backend_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeLeaderService(const Backend& backend,
                                                 CallQueue& queue) {
  return std::make_unique<LeaderService>(backend, queue);
}

}  // namespace jobtracker
