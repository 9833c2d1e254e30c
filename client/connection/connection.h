#ifndef CLIENT_CONNECTION_CONNECTION_H_
#define CLIENT_CONNECTION_CONNECTION_H_

#include <memory>
#include <string>

#include "absl/functional/any_invocable.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/status.h"
#include "base/time.h"
#include "jobtracker/v1/access.pb.h"
#include "jobtracker/v1/job_service.pb.h"

namespace jobtracker {

struct ConnectionOptions {
  std::string access_file;  // If empty, see AccessFilePath.
  std::string tracker;      // If set, replaces the file's addresses.
  // If false, the file is read again whenever a tracker cannot be reached.
  bool reads_file_once = false;
};

struct CallOptions {
  // How long to keep trying while no tracker can serve the call.
  Duration retry_timeout = std::chrono::seconds(15);
  // For a long poll: how long the tracker may hold the call before it answers.
  Duration wait{};
};

// Whether the same call may succeed later.
bool IsTransient(const absl::Status& status);

// A connection to a cluster's leader, which it follows across restarts and
// failovers. Callers need no gRPC headers: the type of a request selects the
// method to call. Thread-safe.
class Connection {
 public:
  using Message = google::protobuf::Message;
  // Sends one message. False means that the call is over, and sending can stop.
  using Send = absl::FunctionRef<bool(const Message&)>;

  // Reads the access file. Does not connect until the first call.
  static absl::StatusOr<std::unique_ptr<Connection>> Open(
      const ConnectionOptions& options);

  // Cancels the calls under way, and waits for their callbacks.
  virtual ~Connection() = default;

  // The access file's content, plus any trackers discovered since.
  virtual v1::Access access() = 0;

  // No retries. `done` runs on the connection's thread, and must not block.
  // `response` must live until then.
  virtual void StartCall(const Message& request, Message* response,
                         Duration timeout,
                         absl::AnyInvocable<void(absl::Status)> done) = 0;

  // Retries transient errors until `options.retry_timeout` has passed.
  template <typename Response>
  absl::StatusOr<Response> Call(const Message& request,
                                const CallOptions& options = {}) {
    Response response;
    RETURN_IF_ERROR(CallInto(request, response, options));
    return response;
  }

  // A call that takes a stream of messages, with retries. On each try, `first`
  // is sent, and `produce` sends the rest.
  virtual absl::Status Stream(
      const Message& first, Message& response,
      absl::FunctionRef<absl::Status(Send)> produce) = 0;

  // Hands each page of a list call to `visit`.
  template <typename Response, typename Request, typename Visit>
  absl::Status ForEachPage(Request request, Visit visit) {
    do {
      ASSIGN_OR_RETURN(const Response page, Call<Response>(request));
      RETURN_IF_ERROR(visit(page));
      request.set_page_token(page.next_page_token());
    } while (!request.page_token().empty());
    return absl::OkStatus();
  }

 private:
  virtual absl::Status CallInto(const Message& request, Message& response,
                                const CallOptions& options) = 0;
};

}  // namespace jobtracker

#endif  // CLIENT_CONNECTION_CONNECTION_H_
