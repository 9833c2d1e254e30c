#include "worker/process/framing.h"

#include <cstdint>

#include "google/protobuf/io/coded_stream.h"
#include "google/protobuf/io/zero_copy_stream_impl_lite.h"
#include "google/protobuf/util/delimited_message_util.h"

namespace jobtracker {

std::string Frame(const google::protobuf::MessageLite& message) {
  std::string bytes;
  google::protobuf::io::StringOutputStream out(&bytes);
  google::protobuf::util::SerializeDelimitedToZeroCopyStream(message, &out);
  return bytes;
}

absl::StatusOr<bool> FrameReader::Take(google::protobuf::MessageLite& message) {
  constexpr uint32_t kMaxFrameBytes = 32 << 20;
  google::protobuf::io::CodedInputStream in(
      reinterpret_cast<const uint8_t*>(received_.data()),
      static_cast<int>(received_.size()));
  uint32_t size = 0;
  const bool is_whole =
      in.ReadVarint32(&size) && received_.size() - in.CurrentPosition() >= size;
  if (!is_whole && received_.size() <= kMaxFrameBytes) return false;
  if (!is_whole || !message.ParseFromArray(&received_[in.CurrentPosition()],
                                           static_cast<int>(size))) {
    return absl::InternalError("its process's answer is garbled");
  }
  received_.erase(0, in.CurrentPosition() + size);
  return true;
}

}  // namespace jobtracker
