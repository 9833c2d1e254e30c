#ifndef PROTO_TRANSPORT_MESSAGE_SOCKET_H_
#define PROTO_TRANSPORT_MESSAGE_SOCKET_H_

#include <sys/socket.h>
#include <unistd.h>

#include <utility>

#include "base/files.h"
#include "google/protobuf/io/zero_copy_stream_impl.h"
#include "google/protobuf/io/zero_copy_stream_impl_lite.h"
#include "google/protobuf/util/delimited_message_util.h"

namespace jobtracker {

// Messages to and from another process. Both calls block, and return false once
// that process is gone.
class MessageSocket {
 public:
  explicit MessageSocket(UniqueFd socket) : socket_(std::move(socket)) {}

  bool Send(const google::protobuf::MessageLite& message) {
    return google::protobuf::util::SerializeDelimitedToZeroCopyStream(message,
                                                                      &out_) &&
           out_.Flush();
  }

  bool Receive(google::protobuf::MessageLite& message) {
    message.Clear();
    return google::protobuf::util::ParseDelimitedFromZeroCopyStream(
        &message, &in_, nullptr);
  }

 private:
  static constexpr int kBufferBytes = 128 << 10;

  // Unlike a plain write, it raises no SIGPIPE.
  class Sender final : public google::protobuf::io::CopyingOutputStream {
   public:
    explicit Sender(int socket) : socket_(socket) {}

    bool Write(const void* buffer, int size) override {
      const char* rest = static_cast<const char*>(buffer);
      for (const char* const end = rest + size; rest < end;) {
        const ssize_t count =
            TEMP_FAILURE_RETRY(send(socket_, rest, end - rest, MSG_NOSIGNAL));
        if (count < 0) return false;
        rest += count;
      }
      return true;
    }

   private:
    const int socket_;
  };

  const UniqueFd socket_;
  Sender sender_{socket_.get()};
  google::protobuf::io::CopyingOutputStreamAdaptor out_{&sender_, kBufferBytes};
  google::protobuf::io::FileInputStream in_{socket_.get(), kBufferBytes};
};

}  // namespace jobtracker

#endif  // PROTO_TRANSPORT_MESSAGE_SOCKET_H_
