// A supervisor is a small process that starts a command for the worker, and
// makes sure that nothing the command starts outlives it or the worker. It is a
// subreaper, so it inherits all orphans, however they detach themselves. It
// kills them soon after the command exits, when the worker asks, and when the
// worker's socket closes, as it does even on SIGKILL. One supervisor runs many
// commands, one after another.
//
// The worker sends a uint32 size, with the command's three standard streams and
// the reading end of its output attached. That many bytes follow: the output
// directory, the working directory, the command and each variable, each ended
// by NUL. A size of 0 means kill. The supervisor answers a command with three
// int32: its process ID or a negative errno; then its wait status; and whether
// it killed a process that could still write the command's output.

#ifndef WORKER_PROCESS_SUPERVISOR_H_
#define WORKER_PROCESS_SUPERVISOR_H_

#include <sys/socket.h>

#include <array>
#include <cstdint>

namespace jobtracker {

// The program runs RunSupervisor when this is its argv[0].
inline constexpr const char* kSupervisorName = "task-supervisor";

// Serves the worker on standard input. Returns the exit status.
int RunSupervisor();

// A request's first part, laid out for sendmsg and recvmsg.
struct SupervisorHeader {
  using Streams = std::array<int, 4>;

  SupervisorHeader() = default;
  SupervisorHeader(const SupervisorHeader&) = delete;

  uint32_t size = 0;
  iovec part = {&size, sizeof(size)};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(Streams))> control = {};
  msghdr message = {.msg_iov = &part,
                    .msg_iovlen = 1,
                    .msg_control = control.data(),
                    .msg_controllen = control.size()};
};

}  // namespace jobtracker

#endif  // WORKER_PROCESS_SUPERVISOR_H_
