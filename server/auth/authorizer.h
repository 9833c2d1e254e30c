#ifndef SERVER_AUTH_AUTHORIZER_H_
#define SERVER_AUTH_AUTHORIZER_H_

#include <grpcpp/server_context.h>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "server/auth/credentials.h"
#include "server/leadership.h"

namespace jobtracker {

// Finds out who makes a call, and whether their role allows it. Thread-safe.
class Authorizer {
 public:
  Authorizer(const Credentials& credentials, const Leadership& leadership)
      : credentials_(credentials), leadership_(leadership) {}

  // Whether the sender of this authorization header may call the method. The
  // listener asks this of every call, before any of its messages is read.
  absl::Status Authorize(absl::string_view method,
                         absl::string_view authorization) const;

  // Fails if the caller's credentials have been revoked since Authorize.
  absl::StatusOr<Caller> Identify(const grpc::ServerContext& context) const;

 private:
  absl::StatusOr<Caller> Identify(absl::string_view authorization) const;

  const Credentials& credentials_;
  const Leadership& leadership_;
};

}  // namespace jobtracker

#endif  // SERVER_AUTH_AUTHORIZER_H_
