#include "worker/session.h"

#include <algorithm>
#include <utility>

#include "base/limits.h"
#include "base/text.h"

namespace jobtracker {
namespace {

// What one heartbeat has room for. The result that exceeds the limit is still
// sent.
constexpr size_t kResultBytes = 4 << 20;
constexpr size_t kStatusBytes = 1 << 20;

bool IsFinal(const v1::AttemptReport& report) {
  return report.state() >= v1::ATTEMPT_STATE_SUCCEEDED;
}

// Half of a character would make the tracker refuse the whole heartbeat.
void CutText(std::string& text, size_t max_bytes) {
  if (text.size() <= max_bytes) return;
  text = ToValidUtf8(absl::string_view(text).substr(0, max_bytes));
}

// Truncates a result to what the tracker would store. It keeps one counter more
// than the limit, so that the tracker still sees that the limit was exceeded.
void CutResult(v1::AttemptReport& result) {
  CutText(*result.mutable_message(), kMaxMessageTextBytes);
  auto& counters = *result.mutable_counters();
  constexpr int kKept = kMaxCounters + 1;
  if (counters.size() > kKept) {
    counters.DeleteSubrange(kKept, counters.size() - kKept);
  }
  for (v1::Counter& counter : counters) {
    CutText(*counter.mutable_group(), kMaxCounterNameBytes);
    CutText(*counter.mutable_name(), kMaxCounterNameBytes);
  }
}

}  // namespace

v1::HeartbeatRequest WorkerSession::NextRequest() {
  v1::HeartbeatRequest request;
  request.set_session(id_);
  request.set_sequence(++sequence_);
  request.set_epoch(epoch_);
  AdmitResults();
  for (auto& [id, report] : attempts_) {
    if (!HasEnded(report) &&
        report.state() != v1::ATTEMPT_STATE_COMMIT_PENDING) {
      executor_.Describe(report);
    }
    if (!IsFinal(report)) {
      CutText(*report.mutable_message(),
              std::min(kMaxMessageTextBytes, kStatusBytes / attempts_.size()));
    }
    *request.add_attempts() = report;
  }
  return request;
}

void WorkerSession::Obey(const v1::HeartbeatResponse& response) {
  epoch_ = std::max(epoch_, response.epoch());
  for (const std::string& id : response.acknowledged()) {
    const v1::AttemptReport* attempt = Find(id);
    if (attempt == nullptr || !IsFinal(*attempt)) continue;
    result_bytes_ -= attempt->ByteSizeLong();
    attempts_.erase(id);
  }
  for (const std::string& id : response.kills()) {
    if (v1::AttemptReport* attempt = Find(id)) Stop(*attempt);
  }
  for (const v1::Commit& commit : response.commits()) {
    v1::AttemptReport* attempt = Find(commit.attempt_id());
    if (attempt != nullptr && !HasEnded(*attempt) &&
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
    if (launch.has_resources())
      *attempt.mutable_resources() = launch.resources();
    executor_.Start(launch);
  }
}

void WorkerSession::OnProgress(v1::AttemptReport report) {
  v1::AttemptReport* attempt = Find(report.attempt_id());
  if (attempt == nullptr || HasEnded(*attempt)) return;
  // It asked to commit just as it was told to stop. Its final state will
  // follow.
  if (attempt->state() == v1::ATTEMPT_STATE_STOPPING && !IsFinal(report)) {
    return;
  }
  report.set_slots(attempt->slots());
  report.set_ticket(attempt->ticket());
  if (!IsFinal(report)) {
    *attempt = std::move(report);
    return;
  }
  attempt->set_idle_ms(0);
  if (attempt->has_resources())
    *report.mutable_resources() = attempt->resources();
  CutResult(report);
  waiting_ids_.insert(report.attempt_id());
  waiting_.push_back(std::move(report));
  AdmitResults();
}

void WorkerSession::StopAll() {
  for (auto& [id, attempt] : attempts_) Stop(attempt);
}

std::vector<std::string> WorkerSession::Running() const {
  std::vector<std::string> ids;
  for (const auto& [id, attempt] : attempts_) {
    if (attempt.state() == v1::ATTEMPT_STATE_RUNNING && !HasEnded(attempt)) {
      ids.push_back(id);
    }
  }
  return ids;
}

bool WorkerSession::IsBusy() const {
  return !std::ranges::all_of(
      attempts_, [this](const auto& entry) { return HasEnded(entry.second); });
}

void WorkerSession::Stop(v1::AttemptReport& attempt) {
  if (IsFinal(attempt) || attempt.state() == v1::ATTEMPT_STATE_STOPPING) return;
  // Only a running attempt still has its slots.
  if (attempt.state() != v1::ATTEMPT_STATE_RUNNING) attempt.set_slots(0);
  attempt.set_state(v1::ATTEMPT_STATE_STOPPING);
  if (!HasEnded(attempt)) executor_.Stop(attempt.attempt_id());
}

void WorkerSession::AdmitResults() {
  for (; !waiting_.empty() && result_bytes_ < kResultBytes;
       waiting_.pop_front()) {
    v1::AttemptReport& result = waiting_.front();
    result_bytes_ += result.ByteSizeLong();
    waiting_ids_.erase(result.attempt_id());
    v1::AttemptReport& attempt = *Find(result.attempt_id());
    attempt = std::move(result);
  }
}

bool WorkerSession::HasEnded(const v1::AttemptReport& attempt) const {
  return IsFinal(attempt) || waiting_ids_.contains(attempt.attempt_id());
}

v1::AttemptReport* WorkerSession::Find(const std::string& attempt_id) {
  const auto found = attempts_.find(attempt_id);
  return found == attempts_.end() ? nullptr : &found->second;
}

}  // namespace jobtracker
