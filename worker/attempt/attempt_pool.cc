#include "worker/attempt/attempt_pool.h"

#include <algorithm>
#include <exception>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/status.h"
#include "worker/disk/disk_room.h"
#include "worker/process/memory_limit.h"

namespace jobtracker {
namespace {

// Map output stays until its job ends. Were it to fill the disk, the worker
// would take no task, and the job might never end.
absl::Status CheckRoomForMapOutput(const std::string& directory) {
  const std::optional<DiskRoom> room = DiskRoom::Of(directory);
  if (!room || !room->Shortage()) return absl::OkStatus();
  return absl::ResourceExhaustedError("there is no room to keep its output");
}

}  // namespace

AttemptPool::AttemptPool(const std::string& host, int slots,
                         Environment environment, WorkDirectory& directory,
                         Connection& connection,
                         std::function<void(v1::AttemptReport)> report)
    : directory_(directory),
      logs_(directory.logs(), {}),
      jobs_(directory.jobs()),
      map_outputs_(directory.map_outputs(),
                   [this] {
                     return disk_ ? CheckRoomForMapOutput(directory_.home())
                                  : absl::OkStatus();
                   }),
      workshop_{.host = host,
                .environment = std::move(environment),
                .attempts_directory = directory.attempts(),
                .keepers = keepers_,
                .logs = logs_,
                .map_outputs = map_outputs_,
                .sort_memory = SortMemoryPerSlot(slots)},
      surroundings_{workshop_, connection, 0, std::move(report)} {}

AttemptPool::~AttemptPool() {
  // Each takes a while to stop, so all are told before any is waited for.
  for (const auto& [id, attempt] : attempts_) attempt->Stop();
  stop_trimming_.Raise();
  if (trimmer_.joinable()) trimmer_.join();
}

void AttemptPool::WatchDisk(DiskWatch::Listener listener) {
  surroundings_.disk =
      &disk_.emplace(directory_, map_outputs_, std::move(listener));
}

absl::StatusOr<v1::ShuffleEndpoint> AttemptPool::ServeMapOutput(
    const ShuffleAddresses& addresses) {
  ASSIGN_OR_RETURN(shuffle_server_,
                   ShuffleServer::Start(addresses, map_outputs_));
  workshop_.shuffle = shuffle_server_->endpoint();
  return workshop_.shuffle;
}

absl::Status AttemptPool::EnableJava(const std::string& class_path) {
  workshop_.jvms = &jvms_.emplace(keepers_, workshop_.environment, class_path,
                                  workshop_.attempts_directory);
  return jvms_->Check();
}

void AttemptPool::BeginSession(uint64_t session) {
  surroundings_.session = session;
  jobs_.Invalidate();
  map_outputs_.DropAll();
  if (!trimmer_.joinable())
    trimmer_ = std::thread([this] { KeepTrimmingCaches(); });
}

void AttemptPool::KeepTrimmingCaches() {
  while (!stop_trimming_.WaitFor(std::chrono::seconds(1))) {
    if (jvms_) jvms_->Trim(Now());
    jobs_.Trim(Now());
  }
}

void AttemptPool::Start(const v1::Launch& launch) {
  try {
    attempts_.emplace(launch.attempt_id(),
                      std::make_unique<RunningAttempt>(
                          launch, jobs_.Get(launch, Now()), surroundings_));
  } catch (const std::exception& error) {
    v1::AttemptReport result;
    result.set_attempt_id(launch.attempt_id());
    result.set_state(v1::ATTEMPT_STATE_FAILED);
    result.set_worker_at_fault(true);
    result.set_message(absl::StrCat("its worker cannot start a thread for it: ",
                                    error.what()));
    surroundings_.report(std::move(result));
  }
}

void AttemptPool::Commit(const v1::Commit& commit) {
  attempts_.at(commit.attempt_id())->Commit(commit);
}

void AttemptPool::Stop(const std::string& attempt_id) {
  if (RunningAttempt* attempt = Find(attempt_id)) attempt->Stop();
}

void AttemptPool::Describe(v1::AttemptReport& report) {
  if (RunningAttempt* attempt = Find(report.attempt_id()))
    attempt->Describe(report);
}

bool AttemptPool::IsWorking(const std::string& attempt_id) const {
  const RunningAttempt* attempt = Find(attempt_id);
  return attempt != nullptr && !attempt->is_waiting();
}

RunningAttempt* AttemptPool::Find(const std::string& attempt_id) const {
  const auto found = attempts_.find(attempt_id);
  return found == attempts_.end() ? nullptr : found->second.get();
}

v1::LogAnswer AttemptPool::Answer(const v1::LogRequest& request) const {
  v1::LogAnswer answer;
  answer.set_request_id(request.request_id());
  if (const std::optional<AttemptId> id =
          ParseAttemptId(request.attempt_id())) {
    if (auto chunk = logs_.Read(*id, request.job_uuid(), request.stream(),
                                request.offset())) {
      *answer.mutable_chunk() = *std::move(chunk);
    }
  }
  return answer;
}

}  // namespace jobtracker
