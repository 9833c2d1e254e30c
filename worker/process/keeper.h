// A keeper is a small process that stands between the worker and a command, so
// that nothing the command starts can outlive it or the worker. Orphans come to
// the keeper, however they detach themselves, and it kills them all soon after
// the command exits, when it is told to, and when the worker's socket closes,
// which even SIGKILL brings about. One keeper serves many commands in turn.
//
// The worker sends a uint32 size, with the command's three standard streams and
// the reading end of its output attached. That many bytes follow: the output
// directory, the working directory, the command and each variable, each ended
// by NUL. A size of 0 means kill. The keeper answers a command with three
// int32: its process ID or a negative errno; then its wait status; and whether
// it killed a process that could still write the command's output.

#ifndef WORKER_PROCESS_KEEPER_H_
#define WORKER_PROCESS_KEEPER_H_

#include <sys/socket.h>

#include <array>
#include <cstdint>

namespace jobtracker {

// The program runs RunKeeper when this is its argv[0].
inline constexpr const char* kKeeperName = "task-keeper";

// Serves the worker on standard input. Returns the exit status.
int RunKeeper();

// A request's first part, laid out for sendmsg and recvmsg.
struct KeeperHeader {
  using Streams = std::array<int, 4>;

  KeeperHeader() = default;
  KeeperHeader(const KeeperHeader&) = delete;

  uint32_t size = 0;
  iovec part = {&size, sizeof(size)};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(Streams))> control = {};
  msghdr message = {.msg_iov = &part,
                    .msg_iovlen = 1,
                    .msg_control = control.data(),
                    .msg_controllen = control.size()};
};

}  // namespace jobtracker

#endif  // WORKER_PROCESS_KEEPER_H_
