#include "worker/attempt/running_attempts.h"

#include <exception>
#include <utility>

#include "absl/strings/str_cat.h"

namespace jobtracker {

RunningAttempts::RunningAttempts(uint64_t session, WorkerContext& worker,
                                 Callbacks callbacks)
    : session_(session), worker_(worker), callbacks_(std::move(callbacks)) {}

RunningAttempts::~RunningAttempts() {
  // Each takes a while to stop, so all are told before any is waited for.
  for (const auto& [id, attempt] : attempts_) attempt->Stop();
}

void RunningAttempts::Start(const v1::Launch& launch) {
  try {
    // The entry first: an attempt must not be destroyed here, since it may be
    // waiting for this thread.
    std::unique_ptr<RunningAttempt>& attempt = attempts_[launch.attempt_id()];
    attempt = std::make_unique<RunningAttempt>(launch, session_, worker_,
                                               callbacks_.report);
  } catch (const std::exception& error) {
    attempts_.erase(launch.attempt_id());
    v1::AttemptReport result;
    result.set_attempt_id(launch.attempt_id());
    result.set_state(v1::ATTEMPT_STATE_FAILED);
    result.set_worker_at_fault(true);
    result.set_message(absl::StrCat("its worker cannot start a thread for it: ",
                                    error.what()));
    callbacks_.start_failed(result);
  }
}

void RunningAttempts::Commit(const v1::Commit& grant) {
  attempts_.at(grant.attempt_id())->Commit(grant);
}

void RunningAttempts::Stop(const std::string& attempt_id) {
  if (RunningAttempt* attempt = Find(attempt_id)) attempt->Stop();
}

void RunningAttempts::Describe(v1::AttemptReport& report) {
  if (RunningAttempt* attempt = Find(report.attempt_id())) {
    attempt->Describe(report);
  }
}

bool RunningAttempts::IsWorking(const std::string& attempt_id) const {
  const RunningAttempt* attempt = Find(attempt_id);
  return attempt != nullptr && !attempt->is_waiting();
}

RunningAttempt* RunningAttempts::Find(const std::string& attempt_id) const {
  const auto found = attempts_.find(attempt_id);
  return found == attempts_.end() ? nullptr : found->second.get();
}

}  // namespace jobtracker
