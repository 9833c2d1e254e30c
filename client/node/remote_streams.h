// Streams over files on another host. `host` must outlive them.

#ifndef CLIENT_NODE_REMOTE_STREAMS_H_
#define CLIENT_NODE_REMOTE_STREAMS_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "client/node/remote_host.h"
#include "storage/file_system.h"

namespace jobtracker {

// It fetches the file a piece at a time, a few pieces ahead of its reader. So
// its memory is bounded, and a slow reader holds nothing on the other host.
absl::StatusOr<std::unique_ptr<InputStream>> OpenRemoteFile(
    RemoteHost& host, std::string path, const PlannedRead& read);

absl::StatusOr<std::unique_ptr<OutputStream>> CreateRemoteFile(
    RemoteHost& host, std::string path);

}  // namespace jobtracker

#endif  // CLIENT_NODE_REMOTE_STREAMS_H_
