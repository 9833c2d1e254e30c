#include "scheduler/queues/fair_share.h"

#include <algorithm>
#include <utility>

namespace jobtracker {

FairShare::FairShare(ScheduledStage& owner, const JobInProgress& job,
                     const Stage& stage, Queue& queue)
    : owner_(owner), job_(job), stage_(stage), queue_(queue) {
  JoinClass();
}

FairShare::~FairShare() {
  AddReservedTasks(-reserved_tasks_);
  queue_.usage_.running -= running_;
  LeaveClass();
}

void FairShare::UpdateDemand() {
  const int64_t pending = pending_tasks_;
  LeaveClass();
  JoinClass();
  SetPendingTasks(pending);
}

void FairShare::JoinClass() {
  auto& classes = queue_.classes_[slot()];
  class_ = std::ranges::find(classes, stage_.demand(),
                             &Queue::SchedulingClass::demand);
  if (class_ == classes.end())
    class_ = classes.insert(class_, {stage_.demand()});
  ++class_->stages;
}

void FairShare::LeaveClass() {
  SetPendingTasks(0);
  NoteChange();
  class_->last_changed = nullptr;
  if (--class_->stages == 0) queue_.classes_[slot()].erase(class_);
}

void FairShare::AddRunning(const Resources& change) {
  if (change.empty()) return;
  running_ += change;
  queue_.usage_.running += change;
  NoteChange();
}

void FairShare::AddReservedTasks(int64_t change) {
  reserved_tasks_ += change;
  queue_.usage_.reserved += need() * change;
  NoteChange();
}

void FairShare::SetPendingTasks(int64_t tasks) {
  // Its rank matters only while it has tasks pending.
  if (tasks == 0 && pending_tasks_ == 0) return;
  const Resources change =
      need() * (tasks - std::exchange(pending_tasks_, tasks));
  queue_.usage_.pending += change;
  if (availability_ == Availability::kWaitingForData) {
    queue_.usage_.waiting_for_data += change;
  }
  NoteChange();
}

void FairShare::SetAvailability(Availability availability) {
  Resources& waiting = queue_.usage_.waiting_for_data;
  if (availability_ == Availability::kWaitingForData) waiting -= pending();
  availability_ = availability;
  if (availability_ == Availability::kWaitingForData) waiting += pending();
  NoteChange();
}

Rank FairShare::CurrentRank() const {
  Rank rank = {.job = job_.id(), .stage = stage_.kind()};
  // Steps are short, and are served in the order of their jobs.
  if (IsStep(stage_.kind())) return rank;
  rank.awaits_input = job_.AwaitsInput(stage_);
  rank.negated_priority = -static_cast<int>(job_.settings().priority);
  if (queue_.settings().order == JobOrder::kFair) {
    rank.share = queue_.InSlots(held(), slot()) / weight();
  }
  return rank;
}

void FairShare::NoteChange() {
  FairShare* previous = std::exchange(class_->last_changed, this);
  if (previous == this) return;
  if (previous != nullptr && previous->is_ready()) {
    previous->filed_as_ = previous->CurrentRank();
    class_->ready.emplace(*previous->filed_as_, previous);
  }
  if (filed_as_) class_->ready.erase(*std::exchange(filed_as_, std::nullopt));
}

}  // namespace jobtracker
