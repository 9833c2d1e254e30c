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

constexpr Duration kLongestWaitAhead = std::chrono::milliseconds(250);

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
  request.set_takes_launches_ahead(true);
  AdmitResults();
  for (auto& [id, report] : attempts_) {
    if (!HasEnded(report) && !AwaitsSlot(id) &&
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
    attempt.set_is_ahead(launch.is_ahead());
    if (launch.has_resources())
      *attempt.mutable_resources() = launch.resources();
    if (launch.is_ahead()) {
      ahead_.push_back({launch});
    } else {
      Start(launch);
    }
  }
  StartLaunchesAhead();
}

void WorkerSession::OnProgress(v1::AttemptReport report) {
  v1::AttemptReport* attempt = Find(report.attempt_id());
  if (attempt == nullptr || HasEnded(*attempt)) return;
  if (auto held = slots_of_map_.extract(report.attempt_id())) {
    free_map_slots_ += held.mapped();
  }
  if (IsFinal(report)) {
    NoteResult(std::move(report));
  } else if (attempt->state() != v1::ATTEMPT_STATE_STOPPING) {
    // Otherwise it asked to commit just as it was told to stop, and its final
    // state will follow.
    report.set_slots(attempt->slots());
    report.set_ticket(attempt->ticket());
    report.set_is_ahead(attempt->is_ahead());
    *attempt = std::move(report);
  }
  StartLaunchesAhead();
}

void WorkerSession::StopAll() {
  for (auto& [id, attempt] : attempts_) Stop(attempt);
}

Time WorkerSession::GiveBackOverdue(Time now) {
  for (WaitingLaunch& waiting : ahead_) {
    waiting.due = std::min(waiting.due, now + kLongestWaitAhead);
  }
  if (!ahead_.empty() && ahead_.front().due > now) return ahead_.front().due;
  while (!ahead_.empty()) {
    GiveBack(ahead_.front().id(),
             "it was given back before it started, since no slot came free");
  }
  return kNever;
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

void WorkerSession::Start(const v1::Launch& launch) {
  if (launch.kind() == v1::Launch::KIND_MAP) {
    slots_of_map_[launch.attempt_id()] = launch.slots();
    free_map_slots_ -= launch.slots();
  }
  executor_.Start(launch);
}

void WorkerSession::StartLaunchesAhead() {
  while (!ahead_.empty() && ahead_.front().launch.slots() <= free_map_slots_) {
    const v1::Launch launch = std::move(ahead_.front().launch);
    ahead_.pop_front();
    Start(launch);
  }
}

bool WorkerSession::GiveBack(const std::string& attempt_id, const char* why) {
  const auto found = std::ranges::find(ahead_, attempt_id, &WaitingLaunch::id);
  if (found == ahead_.end()) return false;
  v1::AttemptReport result;
  result.set_attempt_id(attempt_id);
  result.set_state(v1::ATTEMPT_STATE_KILLED);
  result.set_message(why);
  ahead_.erase(found);
  NoteResult(std::move(result));
  return true;
}

void WorkerSession::NoteResult(v1::AttemptReport result) {
  v1::AttemptReport& attempt = *Find(result.attempt_id());
  attempt.set_idle_ms(0);
  result.set_slots(attempt.slots());
  result.set_ticket(attempt.ticket());
  result.set_is_ahead(attempt.is_ahead());
  if (attempt.has_resources())
    *result.mutable_resources() = attempt.resources();
  CutResult(result);
  waiting_ids_.insert(result.attempt_id());
  waiting_.push_back(std::move(result));
  AdmitResults();
}

void WorkerSession::Stop(v1::AttemptReport& attempt) {
  if (IsFinal(attempt) || attempt.state() == v1::ATTEMPT_STATE_STOPPING ||
      GiveBack(attempt.attempt_id(), "stopped before it started")) {
    return;
  }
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

bool WorkerSession::AwaitsSlot(const std::string& attempt_id) const {
  return std::ranges::count(ahead_, attempt_id, &WaitingLaunch::id) > 0;
}

bool WorkerSession::HasEnded(const v1::AttemptReport& attempt) const {
  return IsFinal(attempt) || waiting_ids_.contains(attempt.attempt_id());
}

v1::AttemptReport* WorkerSession::Find(const std::string& attempt_id) {
  const auto found = attempts_.find(attempt_id);
  return found == attempts_.end() ? nullptr : &found->second;
}

}  // namespace jobtracker
