#ifndef SERVER_GATE_H_
#define SERVER_GATE_H_

#include <grpcpp/server_context.h>

#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "proto/rpc.h"
#include "server/leadership.h"

namespace jobtracker {

// What every call passes first. Thread-safe.
class Gate {
 public:
  Gate(std::string token, Leadership& leadership)
      : token_(std::move(token)), leadership_(leadership) {}

  // Checks the caller's credentials, and tells it of the other trackers.
  absl::Status Admit(grpc::ServerContext& context) const;

  // Also finds the running tracker.
  absl::StatusOr<std::shared_ptr<TrackerLoop>> Enter(
      grpc::ServerContext& context) const;

  // Answers a call with `handle(TrackerLoop&)`, which returns a StatusOr.
  template <typename Response, typename Handler>
  grpc::Status Serve(grpc::ServerContext* context, Response* response,
                     Handler handle) const {
    const auto tracker = Enter(*context);
    if (!tracker.ok()) return ToGrpc(tracker.status());
    absl::StatusOr<Response> result = handle(**tracker);
    // The lease may have run out meanwhile.
    if (!(*tracker)->HasLease()) return ToGrpc(NoLongerLeading());
    if (!result.ok()) return ToGrpc(result.status());
    *response = *std::move(result);
    return grpc::Status::OK;
  }

  void SetTrackers(const std::vector<std::string>& addresses);

 private:
  static absl::Status NoLongerLeading() {
    return absl::UnavailableError("this tracker no longer leads");
  }

  const std::string token_;
  Leadership& leadership_;
  mutable std::mutex mutex_;
  std::string trackers_;
};

}  // namespace jobtracker

#endif  // SERVER_GATE_H_
