#ifndef CLIENT_NODE_DATA_CLIENT_H_
#define CLIENT_NODE_DATA_CLIENT_H_

#include <google/protobuf/message.h>

#include <memory>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "base/time.h"
#include "jobtracker/v1/data_host.pb.h"

namespace jobtracker {

// Calls workers' DataService. Callers need no gRPC headers: the type of a
// request selects the method. Thread-safe.
class DataClient {
 public:
  using Message = google::protobuf::Message;

  static std::unique_ptr<DataClient> Create();
  virtual ~DataClient() = default;

  // Makes one try, and calls `on_response` each time that it has put one of the
  // answer's messages in `response`. kUnavailable if the worker cannot be
  // reached, or sends nothing for `max_silence`.
  virtual absl::Status Call(const v1::DataServer& server,
                            const Message& request, Duration max_silence,
                            Message& response,
                            absl::FunctionRef<void()> on_response) = 0;
};

}  // namespace jobtracker

#endif  // CLIENT_NODE_DATA_CLIENT_H_
