#include "worker/session.h"

#include <algorithm>
#include <utility>

namespace jobtracker {
namespace {

bool IsFinal(const v1::AttemptReport& report) {
  return report.state() >= v1::ATTEMPT_STATE_SUCCEEDED;
}

}  // namespace

v1::HeartbeatRequest WorkerSession::NextRequest() {
  v1::HeartbeatRequest request;
  request.set_session(id_);
  request.set_sequence(++sequence_);
  request.set_epoch(epoch_);
  for (auto& [id, report] : attempts_) {
    if (!IsFinal(report) &&
        report.state() != v1::ATTEMPT_STATE_COMMIT_PENDING) {
      executor_.Describe(report);
    }
    *request.add_attempts() = report;
  }
  return request;
}

void WorkerSession::Obey(const v1::HeartbeatResponse& response) {
  epoch_ = std::max(epoch_, response.epoch());
  for (const std::string& id : response.acknowledged()) {
    const v1::AttemptReport* attempt = Find(id);
    if (attempt != nullptr && IsFinal(*attempt)) attempts_.erase(id);
  }
  for (const std::string& id : response.kills()) {
    if (v1::AttemptReport* attempt = Find(id)) Stop(*attempt);
  }
  for (const v1::Commit& commit : response.commits()) {
    v1::AttemptReport* attempt = Find(commit.attempt_id());
    if (attempt != nullptr &&
        attempt->state() == v1::ATTEMPT_STATE_COMMIT_PENDING) {
      attempt->set_state(v1::ATTEMPT_STATE_COMMITTING);
      executor_.Commit(commit);
    }
  }
  for (const v1::Launch& launch : response.launches()) {
    if (Find(launch.attempt_id()) != nullptr) continue;
    v1::AttemptReport& attempt = attempts_[launch.attempt_id()];
    attempt.set_attempt_id(launch.attempt_id());
    attempt.set_state(v1::ATTEMPT_STATE_RUNNING);
    attempt.set_slots(launch.slots());
    attempt.set_ticket(launch.ticket());
    executor_.Start(launch);
  }
}

void WorkerSession::OnProgress(v1::AttemptReport report) {
  v1::AttemptReport* attempt = Find(report.attempt_id());
  if (attempt == nullptr) return;
  // It finished its work just as it was told to stop. Its end is still to come.
  if (attempt->state() == v1::ATTEMPT_STATE_STOPPING && !IsFinal(report))
    return;
  report.set_slots(attempt->slots());
  report.set_ticket(attempt->ticket());
  *attempt = std::move(report);
}

void WorkerSession::StopAll() {
  for (auto& [id, attempt] : attempts_) Stop(attempt);
}

bool WorkerSession::HasAttemptIn(v1::AttemptState state) const {
  return std::ranges::any_of(attempts_, [state](const auto& entry) {
    return entry.second.state() == state;
  });
}

bool WorkerSession::IsBusy() const {
  return !std::ranges::all_of(
      attempts_, [](const auto& entry) { return IsFinal(entry.second); });
}

void WorkerSession::Stop(v1::AttemptReport& attempt) {
  if (IsFinal(attempt) || attempt.state() == v1::ATTEMPT_STATE_STOPPING) return;
  // Only a running attempt still has its slots.
  if (attempt.state() != v1::ATTEMPT_STATE_RUNNING) attempt.set_slots(0);
  attempt.set_state(v1::ATTEMPT_STATE_STOPPING);
  executor_.Stop(attempt.attempt_id());
}

v1::AttemptReport* WorkerSession::Find(const std::string& attempt_id) {
  const auto found = attempts_.find(attempt_id);
  return found == attempts_.end() ? nullptr : &found->second;
}

}  // namespace jobtracker
