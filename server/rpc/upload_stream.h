#ifndef SERVER_RPC_UPLOAD_STREAM_H_
#define SERVER_RPC_UPLOAD_STREAM_H_

#include <grpcpp/server_context.h>
#include <grpcpp/support/sync_stream.h>

#include <utility>

#include "base/status.h"
#include "server/auth/authorizer.h"
#include "server/jobs/uploads.h"

namespace jobtracker {

// A call whose first message says what it is about, and whose others carry
// files, as for SubmitJob.
template <typename Request>
class UploadStream {
 public:
  UploadStream(grpc::ServerContext& context,
               grpc::ServerReader<Request>& stream,
               const Authorizer& authorizer)
      : context_(context), stream_(stream), authorizer_(authorizer) {}

  absl::StatusOr<Request> Read() {
    Request next;
    if (!stream_.Read(&next)) {
      return absl::UnavailableError("the submission broke off before its end");
    }
    // An upload may take long enough for its credentials to be revoked.
    RETURN_IF_ERROR(authorizer_.Identify(context_).status());
    return next;
  }

  // The messages after the first.
  Upload Rest() {
    const auto read = [this](Upload::Part& part) -> absl::StatusOr<bool> {
      ASSIGN_OR_RETURN(Request next, Read());
      part = {next.file_name(), std::move(*next.mutable_data())};
      return !next.end();
    };
    return {read, [this] { context_.TryCancel(); }};
  }

 private:
  grpc::ServerContext& context_;
  grpc::ServerReader<Request>& stream_;
  const Authorizer& authorizer_;
};

}  // namespace jobtracker

#endif  // SERVER_RPC_UPLOAD_STREAM_H_
