#ifndef WORKER_PROCESS_STATUS_MESSAGES_H_
#define WORKER_PROCESS_STATUS_MESSAGES_H_

#include <string>

#include "absl/status/status.h"
#include "absl/strings/cord.h"
#include "jobtracker/attempt/attempt.pb.h"

namespace jobtracker {

// With the payloads by which callers tell some errors from others.
inline attempt_process::Status ToMessage(const absl::Status& status) {
  attempt_process::Status message;
  message.set_code(static_cast<int>(status.code()));
  message.set_message(std::string(status.message()));
  status.ForEachPayload([&message](absl::string_view type, const absl::Cord&) {
    message.add_payload_types(std::string(type));
  });
  return message;
}

inline absl::Status FromMessage(const attempt_process::Status& message) {
  absl::Status status(static_cast<absl::StatusCode>(message.code()),
                      message.message());
  for (const std::string& type : message.payload_types()) {
    status.SetPayload(type, absl::Cord());
  }
  return status;
}

}  // namespace jobtracker

#endif  // WORKER_PROCESS_STATUS_MESSAGES_H_
