#include "worker/worker_context.h"

#include <chrono>
#include <functional>
#include <utility>

#include "base/clock.h"
#include "base/status.h"
#include "base/text.h"
#include "storage/file_system.h"
#include "worker/disk/disk_room.h"
#include "worker/resources/host_limits.h"

namespace jobtracker {

WorkerContext::WorkerContext(Setup setup, WorkDirectory& directory,
                             Connection& tracker)
    : host_(std::move(setup.host)),
      environment_(std::move(setup.environment)),
      sort_memory_(SortMemoryPerSlot(setup.map_slots + setup.reduce_slots)),
      directory_(directory),
      tracker_(tracker),
      data_(std::move(setup.data)),
      node_reach_{host_, *data_},
      cgroup_(std::move(setup.cgroup)),
      allocator_(std::move(setup.offer)),
      processes_(cgroup_.get()),
      home_cpus_(setup.map_slots),
      logs_(directory.logs(), {}),
      jobs_(
          directory.jobs(),
          [this](const JobId& job) {
            return MakeJobNodeFileSystems(
                node_reach_,
                std::bind_front(&WorkerContext::LookUpDataHost, this, job));
          },
          setup.owners),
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
  jvms_.emplace(cgroup_.get(), allocator_, environment_, class_path,
                directory_.attempts());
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

absl::StatusOr<v1::DataHost> WorkerContext::LookUpDataHost(
    const JobId& job, const std::string& host) {
  v1::GetDataHostRequest request;
  request.set_session(session_);
  request.set_job_id(ToString(job));
  request.set_host(ToValidUtf8(host));
  return tracker_.Call<v1::DataHost>(
      request, {.retry_timeout = std::chrono::seconds(3)});
}

void WorkerContext::Describe(v1::WorkerInfo& worker) const {
  *worker.mutable_shuffle() = shuffle_endpoint_;
  data_->Describe(worker);
  worker.set_enforcement(cgroup_ != nullptr ? v1::ENFORCEMENT_CGROUP
                                            : v1::ENFORCEMENT_SAMPLING);
  const Offer& offer = allocator_.offer();
  worker.mutable_resources()->set_memory_bytes(offer.memory);
  worker.mutable_resources()->mutable_units()->insert(offer.units.begin(),
                                                      offer.units.end());
  worker.mutable_labels()->insert(offer.labels.begin(), offer.labels.end());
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
    processes_.Trim(Now());
    jobs_.Trim(Now());
  }
}

}  // namespace jobtracker
