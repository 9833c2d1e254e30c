#ifndef COLUMNAR_LINK_H_
#define COLUMNAR_LINK_H_

#include <unistd.h>

#include <cstdlib>

#include "jobtracker/columnar/helper.pb.h"
#include "proto/transport/message_socket.h"

namespace jobtracker::columnar {

// To the process that started this one. Once that is gone, this one ends.
class Link {
 public:
  void Send(const Reply& reply) {
    if (!socket_.Send(reply)) std::_Exit(0);
  }

  Request Receive() {
    Request request;
    if (!socket_.Receive(request)) std::_Exit(0);
    return request;
  }

 private:
  MessageSocket socket_{UniqueFd(STDIN_FILENO)};
};

}  // namespace jobtracker::columnar

#endif  // COLUMNAR_LINK_H_
