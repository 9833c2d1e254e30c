#include "worker/attempt_pool.h"

#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/status.h"

namespace jobtracker {

AttemptPool::AttemptPool(const std::string& host, Environment environment,
                         const WorkDirectory& directory, Connection& connection,
                         std::function<void(v1::AttemptReport)> report)
    : logs_(directory.logs, {}),
      jobs_(directory.jobs),
      map_outputs_(directory.map_outputs),
      workshop_{host,
                std::move(environment),
                directory.attempts,
                keepers_,
                logs_,
                map_outputs_},
      surroundings_{workshop_, connection, 0, std::move(report)} {}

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

void AttemptPool::TrimCaches() {
  if (jvms_) jvms_->Trim(Now());
  jobs_.Trim(Now());
}

void AttemptPool::Start(const v1::Launch& launch) {
  attempts_[launch.attempt_id()] = std::make_unique<RunningAttempt>(
      launch, jobs_.Get(launch.job_file(), Now()), surroundings_);
}

void AttemptPool::Commit(const v1::Commit& commit) {
  attempts_.at(commit.attempt_id())->Commit(commit);
}

void AttemptPool::Stop(const std::string& attempt_id) {
  attempts_.at(attempt_id)->Stop();
}

void AttemptPool::Describe(v1::AttemptReport& report) {
  attempts_.at(report.attempt_id())->Describe(report);
}

v1::LogAnswer AttemptPool::Answer(const v1::LogRequest& request) const {
  v1::LogAnswer answer;
  answer.set_request_id(request.request_id());
  if (const std::optional<AttemptId> id =
          ParseAttemptId(request.attempt_id())) {
    if (auto chunk = logs_.Read(*id, request.stream(), request.offset())) {
      *answer.mutable_chunk() = *std::move(chunk);
    }
  }
  return answer;
}

}  // namespace jobtracker
