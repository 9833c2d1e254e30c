#include "scheduler/queues/queue.h"

#include <limits>

namespace jobtracker {

FairShare* Queue::First(Resource slot, std::optional<int64_t> round) const {
  const std::pair<const Rank, FairShare*>* first = nullptr;
  for (const SchedulingClass& stages : classes_[slot]) {
    if (stages.ready.empty() || stages.skipped_in_round == round) continue;
    const auto& head = *stages.ready.begin();
    if (first == nullptr || head.first < first->first) first = &head;
  }
  return first == nullptr ? nullptr : first->second;
}

size_t Queue::CountReadyStages() const {
  size_t count = 0;
  for (const Resource slot : kSlotResources) {
    for (const auto& stages : classes_[slot]) count += stages.ready.size();
  }
  return count;
}

bool Queue::CheckStarvation(Time now) {
  if (!settings_.preempt_after || shortfall().empty()) {
    preempt_at_.reset();
    is_starved_ = false;
    return false;
  }
  if (!preempt_at_) preempt_at_ = now + *settings_.preempt_after;
  if (is_starved_ || now < *preempt_at_) return false;
  is_starved_ = true;
  return true;
}

// The settings' minimum and limit are about map slots alone.
void Queue::Configure(const QueueSettings& settings) {
  settings_ = settings;
  minimum_ = Resources::Of(Resource::kMapSlots, settings.min_slots);
  limit_ = Resources::Each(
      [](Resource) { return std::numeric_limits<int64_t>::max(); });
  if (settings.max_slots > 0) limit_[Resource::kMapSlots] = settings.max_slots;
}

}  // namespace jobtracker
