#include "scheduler/workers/worker.h"

#include <utility>

#include "scheduler/resources/resource_kind.h"

namespace jobtracker {

Worker::Worker(int number, std::shared_ptr<const WorkerInfo> info, HostId host,
               bool is_restored)
    : info_(std::move(info)),
      number_(number),
      host_(host),
      capacity_(CapacityOf(*info_)),
      is_restored_(is_restored) {}

bool Worker::is_backlogged() const {
  constexpr int64_t kMaxBacklog = 256;
  return std::ssize(pending_acks_) + std::ssize(attempts_) >=
         kMaxBacklog + capacity_[Resource::kMapSlots] +
             capacity_[Resource::kReduceSlots];
}

Resources Worker::excess() const {
  Resources excess = used_.MinusOrZero(capacity_);
  // Step slots only spread steps over the workers. A few too many do no harm.
  excess[Resource::kStepSlots] = 0;
  if (excess.empty()) return excess;
  for (const HeldAttempt& held : attempts_) {
    if (held.is_ahead && !held.reported) {
      excess = excess.MinusOrZero(held.resources);
    }
  }
  return excess;
}

const HeldAttempt* Worker::FindAttempt(const AttemptId& id) const {
  const auto found = std::ranges::find(attempts_, id, &HeldAttempt::id);
  return found == attempts_.end() ? nullptr : &*found;
}

void Worker::OnHeartbeat(int64_t sequence, WorkerHealth health) {
  sequence_ = sequence;
  health_ = std::move(health);
  reachable_ = true;
  is_pinged_ = false;
}

void Worker::Hold(const HeldAttempt& held) {
  attempts_.push_back(held);
  used_ += held.resources;
  launch_round_ = std::max(launch_round_, held.round);
}

void Worker::Release(const HeldAttempt& held) {
  used_ -= held.resources;
  attempts_.erase(attempts_.begin() + (&held - attempts_.data()));
}

Resources Worker::FinishWork(const HeldAttempt& held,
                             const Resources& reported) {
  Resources freed = held.resources - HeldDuringCommit(held.resources, reported);
  Edit(held).resources -= freed;
  used_ -= freed;
  return freed;
}

void Worker::DropOrphans(absl::FunctionRef<bool(const AttemptId&)> is_gone) {
  std::erase_if(attempts_, [&](const HeldAttempt& held) {
    if (!held.is_orphan() || !is_gone(held.id)) return false;
    used_ -= held.resources;
    return true;
  });
}

void Worker::UpdateAvailability(bool host_is_drained) {
  const bool in_service = reachable_ && !health_.draining && !host_is_drained;
  accepting_ = in_service && health_.problem.empty();
  const bool takes_tasks = accepting_ && !is_backlogged();
  // Steps are how jobs end and free a full disk, so they are the last to stop.
  const bool takes_steps = accepting_ || (in_service && health_.can_end_jobs);
  available_ = capacity_.MinusOrZero(used_ + withheld_);
  if (takes_tasks) return;
  available_ = Resources::Of(
      Resource::kStepSlots, takes_steps ? available_[Resource::kStepSlots] : 0);
}

}  // namespace jobtracker
