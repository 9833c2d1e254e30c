// Messages between a worker and its processes, each after its length as a
// varint.

#ifndef WORKER_PROCESS_FRAMING_H_
#define WORKER_PROCESS_FRAMING_H_

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "google/protobuf/message_lite.h"

namespace jobtracker {

std::string Frame(const google::protobuf::MessageLite& message);

// Takes a stream's bytes as they come, and gives its messages.
class FrameReader {
 public:
  void Add(absl::string_view bytes) {
    received_.append(bytes.data(), bytes.size());
  }
  // False if no whole message has come. Fails if the bytes are not one.
  absl::StatusOr<bool> Take(google::protobuf::MessageLite& message);

 private:
  std::string received_;
};

}  // namespace jobtracker

#endif  // WORKER_PROCESS_FRAMING_H_
