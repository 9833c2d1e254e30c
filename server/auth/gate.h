#ifndef SERVER_AUTH_GATE_H_
#define SERVER_AUTH_GATE_H_

#include <grpcpp/server_context.h>

#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/status/statusor.h"
#include "base/mutex.h"
#include "proto/transport/rpc.h"
#include "server/auth/credentials.h"
#include "server/leadership.h"

namespace jobtracker {

using Caller = v1::Credential;

// What every call passes first. Thread-safe.
class Gate {
 public:
  struct Entry {
    Caller caller;
    std::shared_ptr<TrackerLoop> loop;
  };

  Gate(const Credentials& credentials, Leadership& leadership)
      : credentials_(credentials), leadership_(leadership) {}

  // Whether the sender of this authorization header may call the method. The
  // listener asks for every call, before any of its messages is read.
  absl::Status Authorize(absl::string_view method,
                         absl::string_view authorization) const;

  // Finds out who calls. It fails if their credentials were revoked meanwhile.
  absl::StatusOr<Caller> Identify(const grpc::ServerContext& context) const;
  void TellOfTrackers(grpc::ServerContext& context) const;
  // Does both, and finds the running tracker.
  absl::StatusOr<Entry> Enter(grpc::ServerContext& context) const;

  // Answers a call on its own thread with `handle(TrackerLoop&, Caller)`, which
  // returns a StatusOr.
  template <typename Response, typename Handler>
  grpc::Status Serve(grpc::ServerContext* context, Response* response,
                     Handler handle) {
    const absl::StatusOr<Entry> entry = Enter(*context);
    if (!entry.ok()) return ToGrpc(entry.status());
    const absl::Status counted = CountIn(entry->caller);
    if (!counted.ok()) return ToGrpc(counted);
    const absl::Cleanup count_out = [&] { CountOut(entry->caller); };

    absl::StatusOr<Response> result = handle(*entry->loop, entry->caller);
    // The lease may have run out meanwhile.
    if (!entry->loop->HasLease()) {
      return ToGrpc(absl::UnavailableError("this tracker no longer leads"));
    }
    if (!result.ok()) return ToGrpc(result.status());
    *response = *std::move(result);
    return grpc::Status::OK;
  }

  void SetTrackers(const std::vector<std::string>& addresses);

  // Calls that hold a thread. Heartbeats do not.
  static constexpr int kMaxCalls = 2000;
  // Serve does these. Call CountOut once for each CountIn that succeeds.
  absl::Status CountIn(const Caller& caller);
  void CountOut(const Caller& caller);

 private:
  absl::StatusOr<Caller> Identify(absl::string_view authorization) const;

  const Credentials& credentials_;
  Leadership& leadership_;
  mutable Mutex mutex_;
  std::string trackers_ ABSL_GUARDED_BY(mutex_);
  int calls_ ABSL_GUARDED_BY(mutex_) = 0;
  std::map<std::string, int> calls_by_name_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace jobtracker

#endif  // SERVER_AUTH_GATE_H_
