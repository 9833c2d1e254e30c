#include "scheduler/queues/queues.h"

#include <algorithm>
#include <limits>
#include <tuple>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/status.h"

namespace jobtracker {

void Queues::Configure(const std::map<std::string, QueueSettings>& declared) {
  const auto declare = [this](const std::string& name,
                              const QueueSettings& settings) {
    Queue& queue = FindOrAdd(name);
    queue.Configure(settings);
    queue.is_declared_ = true;
  };
  any_name_allowed_ = declared.empty();
  for (Queue& queue : queues_) queue.is_declared_ = false;
  declare("default", {});
  for (const auto& [name, settings] : declared) declare(name, settings);
  DropUnused();
}

absl::Status Queues::CheckOpen(const std::string& name) const {
  constexpr size_t kMaxQueues = 256;
  std::vector<std::string> open;
  for (const Queue& queue : queues_) {
    if (queue.is_declared_ || any_name_allowed_) open.push_back(queue.name());
  }
  if (std::ranges::count(open, name) > 0) return absl::OkStatus();
  if (!any_name_allowed_) {
    return Invalid("there is no queue '", name,
                   "'; choose one of: ", absl::StrJoin(open, ", "));
  }
  if (queues_.size() < kMaxQueues) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      absl::StrCat("over the limit of ", kMaxQueues, " queues in use"));
}

Queue& Queues::Join(const std::string& name) {
  Queue& queue = FindOrAdd(name);
  ++queue.jobs_;
  return queue;
}

void Queues::Leave(const std::string& name) {
  --FindOrAdd(name).jobs_;
  DropUnused();
}

auto Queues::StandingOf(const Queue& queue, const Rank& first, Resource slot) {
  const auto held = static_cast<double>(queue.usage().held()[slot]);
  const auto min_share = static_cast<double>(queue.min_share()[slot]);
  const bool is_owed = held < min_share;
  double share = held / queue.settings().weight;
  if (slot == Resource::kMapSlots) share += queue.lead_;
  if (is_owed) share = held / min_share;
  if (IsStep(first.stage)) share = 0;
  // Between level queues, a reduce slot goes to the job that has fewer.
  const double job_share = slot == Resource::kReduceSlots ? first.share : 0;
  return std::tuple(first.awaits_input, !is_owed, share, job_share,
                    first.negated_priority, first.job);
}

FairShare* Queues::Next(Resource slot, int64_t round) const {
  FairShare* best = nullptr;
  for (const Queue& queue : queues_) {
    FairShare* first = queue.First(slot, round);
    if (first == nullptr) continue;
    // The queue waits until its limit has room for its first stage. Otherwise
    // smaller tasks would starve that one.
    const Resources& need = first->need();
    if (!queue.HasRoomFor(need) && queue.limit().Covers(need)) continue;
    if (best == nullptr || StandingOf(queue, *first->rank(), slot) <
                               StandingOf(best->queue(), *best->rank(), slot)) {
      best = first;
    }
  }
  return best;
}

void Queues::AccountFor(Duration elapsed, Duration typical_task) {
  constexpr Resource kSlot = Resource::kMapSlots;
  const auto competes = [](const Queue& queue) {
    return queue.First(kSlot) != nullptr &&
           queue.HasRoomFor(Resources::Of(kSlot, 1));
  };
  const double tasks = ToSeconds(elapsed) / ToSeconds(typical_task);
  double least = std::numeric_limits<double>::infinity();
  double heaviest_slot = 0;
  for (Queue& queue : queues_) {
    if (!competes(queue)) continue;
    const double weight = queue.settings().weight;
    queue.lead_ +=
        tasks * static_cast<double>(queue.usage().running[kSlot]) / weight;
    least = std::min(least, queue.lead_);
    heaviest_slot = std::max(heaviest_slot, 1 / weight);
  }
  // The cap keeps this to rounding: a queue pays nothing back for having used
  // slots that no one else could.
  for (Queue& queue : queues_) {
    queue.lead_ =
        competes(queue) ? std::min(queue.lead_ - least, 2 * heaviest_slot) : 0;
  }
}

Resources Queues::Total(Resources QueueUsage::* part) const {
  Resources total;
  for (const Queue& queue : queues_) total += queue.usage().*part;
  return total;
}

Queue& Queues::FindOrAdd(const std::string& name) {
  const auto found = std::ranges::find(queues_, name, &Queue::name);
  return found != queues_.end() ? *found : queues_.emplace_back(name);
}

void Queues::DropUnused() {
  queues_.remove_if([](const Queue& queue) {
    return !queue.is_declared_ && queue.jobs_ == 0;
  });
}

}  // namespace jobtracker
