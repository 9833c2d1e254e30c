#include "worker/worker_context.h"

#include <chrono>
#include <utility>

#include "base/clock.h"
#include "base/status.h"
#include "storage/file_system.h"
#include "worker/disk/disk_room.h"
#include "worker/process/memory_limit.h"

namespace jobtracker {

WorkerContext::WorkerContext(std::string host, int slots,
                             Environment environment, WorkDirectory& directory,
                             std::unique_ptr<ServedData> data,
                             Connection& tracker)
    : host_(std::move(host)),
      environment_(std::move(environment)),
      sort_memory_(SortMemoryPerSlot(slots)),
      directory_(directory),
      tracker_(tracker),
      data_(std::move(data)),
      node_reach_{host_, *data_, tracker},
      logs_(directory.logs(), {}),
      jobs_(directory.jobs(),
            [this](const JobId& job) {
              return MakeJobNodeFileSystems(node_reach_, session_, job);
            }),
      map_outputs_(directory.map_outputs(),
                   [this] { return CheckRoomForMapOutput(); }) {}

WorkerContext::~WorkerContext() {
  stop_trimming_.Raise();
  if (trimmer_.joinable()) trimmer_.join();
}

void WorkerContext::WatchDisk(DiskWatch::Listener listener) {
  disk_watch_.emplace(directory_, map_outputs_, std::move(listener));
}

absl::Status WorkerContext::StartServer(const ServerAddresses& addresses) {
  ASSIGN_OR_RETURN(server_,
                   WorkerServer::Start(addresses, map_outputs_, *data_));
  shuffle_endpoint_ = server_->endpoint();
  return absl::OkStatus();
}

absl::Status WorkerContext::EnableJava(const std::string& class_path) {
  jvms_.emplace(supervisors_, environment_, class_path, directory_.attempts());
  return jvms_->Check();
}

void WorkerContext::BeginSession(const v1::RegisterResponse& session) {
  session_ = session.session();
  data_->BeginSession(session);
  jobs_.Invalidate();
  map_outputs_.DropAll();
  if (!trimmer_.joinable()) {
    trimmer_ = std::thread([this] { TrimCachesUntilStopped(); });
  }
}

std::string WorkerContext::DirectoryOf(const AttemptId& id) const {
  return JoinPath(directory_.attempts(), ToString(id));
}

std::string WorkerContext::ScratchOf(const AttemptId& id) const {
  return DirectoryOf(id) + ".scratch";
}

// Map output stays until its job ends. If it filled the disk, the worker would
// take no more tasks, and the job might never end.
absl::Status WorkerContext::CheckRoomForMapOutput() const {
  if (!disk_watch_) return absl::OkStatus();
  const std::optional<DiskRoom> room = DiskRoom::Of(directory_.home());
  if (!room || !room->Shortage()) return absl::OkStatus();
  return absl::ResourceExhaustedError("there is no room to keep its output");
}

void WorkerContext::TrimCachesUntilStopped() {
  while (!stop_trimming_.WaitFor(std::chrono::seconds(1))) {
    if (jvms_) jvms_->Trim(Now());
    jobs_.Trim(Now());
  }
}

}  // namespace jobtracker
