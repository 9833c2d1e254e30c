#include "worker/data/job_node_files.h"

#include <chrono>
#include <mutex>
#include <utility>

#include "absl/strings/match.h"
#include "base/text.h"
#include "client/node/node_file_systems.h"

namespace jobtracker {
namespace {

class JobNodeFileSystems final : public NodeFileSystems {
 public:
  JobNodeFileSystems(const NodeReach& reach,
                     std::unique_ptr<NodeFileSystems> remote)
      : reach_(reach), remote_(std::move(remote)) {}

  FileSystem& For(const Path& path) override {
    if (!absl::EqualsIgnoreCase(path.authority(), reach_.own_host) ||
        !IsCleanPath(path.path()) || !reach_.own_data.Serves(path.path())) {
      return remote_->For(path);
    }
    std::call_once(opened_, [this] { own_ = reach_.own_data.Open(); });
    return *own_;
  }

 private:
  const NodeReach& reach_;
  const std::unique_ptr<NodeFileSystems> remote_;
  std::once_flag opened_;
  std::unique_ptr<FileSystem> own_;
};

}  // namespace

std::unique_ptr<NodeFileSystems> MakeJobNodeFileSystems(
    const NodeReach& reach, RemoteHost::Lookup lookup) {
  return std::make_unique<JobNodeFileSystems>(
      reach, MakeRemoteNodeFileSystems(reach.client, std::move(lookup),
                                       /*list_hosts=*/nullptr));
}

}  // namespace jobtracker
