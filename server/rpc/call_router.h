#ifndef SERVER_RPC_CALL_ROUTER_H_
#define SERVER_RPC_CALL_ROUTER_H_

#include <grpcpp/server_context.h>

#include <memory>
#include <utility>

#include "absl/status/statusor.h"
#include "base/status.h"
#include "proto/transport/rpc.h"
#include "server/auth/authorizer.h"
#include "server/leadership.h"
#include "server/rpc/call_limiter.h"
#include "server/rpc/tracker_list.h"

namespace jobtracker {

// Leads a call to the event loop if this tracker is the leader, and refuses it
// as kUnavailable if not. Thread-safe.
class CallRouter {
 public:
  struct Route {
    Caller caller;
    std::shared_ptr<TrackerLoop> loop;
  };

  CallRouter(const Authorizer& authorizer, const TrackerList& trackers,
             const Leadership& leadership, CallLimiter& limiter)
      : authorizer_(authorizer),
        trackers_(trackers),
        leadership_(leadership),
        limiter_(limiter) {}

  // For a call that is parked. It also puts the list of trackers in the reply.
  absl::StatusOr<Route> FindRoute(grpc::ServerContext& context) const {
    Route route;
    ASSIGN_OR_RETURN(route.caller, authorizer_.Identify(context));
    trackers_.AddToReply(context);
    ASSIGN_OR_RETURN(route.loop, leadership_.Leader());
    return route;
  }

  // For a call that holds its thread. Routes and admits it, and answers with
  // `handle(TrackerLoop&, Caller)`, which returns a StatusOr<Response>.
  template <typename Response, typename Handler>
  grpc::Status Serve(grpc::ServerContext* context, Response* response,
                     Handler handle) const {
    const absl::StatusOr<Route> route = FindRoute(*context);
    if (!route.ok()) return ToGrpc(route.status());
    const auto permit = limiter_.Admit(route->caller);
    if (!permit.ok()) return ToGrpc(permit.status());

    absl::StatusOr<Response> result = handle(*route->loop, route->caller);
    // The lease may have run out meanwhile.
    if (!route->loop->HasLease()) {
      return ToGrpc(absl::UnavailableError("this tracker no longer leads"));
    }
    if (!result.ok()) return ToGrpc(result.status());
    *response = *std::move(result);
    return grpc::Status::OK;
  }

 private:
  const Authorizer& authorizer_;
  const TrackerList& trackers_;
  const Leadership& leadership_;
  CallLimiter& limiter_;
};

}  // namespace jobtracker

#endif  // SERVER_RPC_CALL_ROUTER_H_
