#ifndef SERVER_RPC_TRACKER_LIST_H_
#define SERVER_RPC_TRACKER_LIST_H_

#include <grpcpp/server_context.h>

#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "base/mutex.h"
#include "proto/transport/rpc.h"

namespace jobtracker {

// The addresses of the trackers that share this one's store. Replies carry
// them, so that callers know where to go after a failover. Thread-safe.
class TrackerList {
 public:
  void Set(const std::vector<std::string>& addresses) {
    const MutexLock lock(mutex_);
    metadata_ = addresses.size() > 1 ? absl::StrJoin(addresses, ",") : "";
  }

  // Adds nothing if this is the only tracker.
  void AddToReply(grpc::ServerContext& context) const {
    const MutexLock lock(mutex_);
    if (!metadata_.empty()) {
      context.AddTrailingMetadata(kTrackersMetadata, metadata_);
    }
  }

 private:
  mutable Mutex mutex_;
  std::string metadata_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace jobtracker

#endif  // SERVER_RPC_TRACKER_LIST_H_
