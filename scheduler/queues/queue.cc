#include "scheduler/queues/queue.h"

#include <limits>

#include "scheduler/queues/fair_share.h"

namespace jobtracker {

std::optional<RankedStage> Queue::First(Resource slot,
                                        std::optional<int64_t> round) const {
  std::optional<RankedStage> first;
  const auto consider = [&first](const Rank& rank, FairShare* stage) {
    if (!first || rank < first->rank) first = {rank, stage};
  };
  for (const SchedulingClass& stages : classes_[slot]) {
    if (stages.skipped_in_round == round) continue;
    if (const auto head = stages.ready.begin(); head != stages.ready.end()) {
      consider(head->first, head->second);
    }
    if (FairShare* last = stages.last_changed;
        last != nullptr && last->is_ready()) {
      consider(last->CurrentRank(), last);
    }
  }
  return first;
}

double Queue::SharedInSlots(const Resources& held, Resource slot) const {
  return held.Shared().DominantShareOf(cluster_) *
         static_cast<double>(cluster_[slot]);
}

size_t Queue::CountReadyStages() const {
  size_t count = 0;
  for (const Resource slot : kSlotResources) {
    for (const SchedulingClass& stages : classes_[slot]) {
      count += stages.ready.size();
      if (stages.last_changed != nullptr && stages.last_changed->is_ready())
        ++count;
    }
  }
  return count;
}

bool Queue::CheckStarvation(Time now) {
  if (!settings_.preempt_after || shortfall() <= 0) {
    preempt_at_.reset();
    is_starved_ = false;
    return false;
  }
  if (!preempt_at_) preempt_at_ = now + *settings_.preempt_after;
  if (is_starved_ || now < *preempt_at_) return false;
  is_starved_ = true;
  return true;
}

}  // namespace jobtracker
