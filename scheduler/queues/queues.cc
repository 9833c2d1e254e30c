#include "scheduler/queues/queues.h"

#include <algorithm>
#include <limits>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/status.h"

namespace jobtracker {

void Queues::Configure(const std::map<std::string, QueueSettings>& declared) {
  const auto declare = [this](const std::string& name,
                              const QueueSettings& settings) {
    Queue& queue = FindOrAdd(name);
    queue.settings_ = settings;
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

Queues::Standing Queues::StandingOf(const Queue& queue, const Rank& first,
                                    Resource slot) {
  Standing standing = {.awaits_input = first.awaits_input,
                       .negated_priority = first.negated_priority,
                       .job = first.job};
  // Steps are short, and go in the order of their jobs whatever the queue.
  if (slot == Resource::kStepSlots) return standing;

  const double held = queue.InSlots(queue.usage().held(), slot);
  standing.has_min_share = slot != Resource::kMapSlots ||
                           queue.held_map_slots() >= queue.min_share();
  if (!standing.has_min_share) {
    standing.queue_share = static_cast<double>(queue.held_map_slots()) /
                           static_cast<double>(queue.min_share());
  } else if (slot == Resource::kMapSlots) {
    standing.queue_share = held / queue.settings().weight + queue.lead_;
  } else {
    standing.queue_share = held / queue.settings().weight;
    standing.job_share = first.share;
  }
  return standing;
}

FairShare* Queues::Next(Resource slot, int64_t round) const {
  FairShare* best = nullptr;
  Standing of_best;
  for (const Queue& queue : queues_) {
    const std::optional<RankedStage> first = queue.First(slot, round);
    if (!first) continue;
    // The queue waits until its limit has room for its first stage. Otherwise
    // smaller tasks would starve that one.
    const Resources& need = first->stage->need();
    if (!queue.HasRoomFor(need) && queue.CouldEverHold(need)) continue;
    const Standing standing = StandingOf(queue, first->rank, slot);
    if (best == nullptr || standing < of_best) {
      best = first->stage;
      of_best = standing;
    }
  }
  return best;
}

struct Queues::Contest {
  Contest(const FairShare& a, const FairShare& b)
      : slot(a.slot() == b.slot() ? a.slot() : Resource::kMapSlots),
        is_within_queue(&a.queue() == &b.queue()) {}

  bool IsBelowMinimum(const FairShare& side) const {
    return !is_within_queue && side.slot() == Resource::kMapSlots &&
           side.queue().held_map_slots() < side.queue().min_share();
  }
  Resources HeldBy(const FairShare& side) const {
    return is_within_queue ? side.held() : side.queue().usage().held();
  }
  // Its share for its weight, if it held that much.
  double ShareWith(const FairShare& side, const Resources& held) const {
    const Queue& queue = side.queue();
    const double slots = queue.InSlots(held, slot);
    if (!is_within_queue) {
      return slots / queue.settings().weight +
             (slot == Resource::kMapSlots ? queue.lead_ : 0);
    }
    return queue.settings().order == JobOrder::kFair ? slots / side.weight()
                                                     : 0;
  }

  const Resource slot;
  const bool is_within_queue;
};

bool Queues::GoesBefore(const FairShare& a, const FairShare& b) {
  const Contest contest(a, b);
  const auto place_of = [&contest](const FairShare& side) {
    Rank rank = side.CurrentRank();
    rank.share = contest.ShareWith(side, contest.HeldBy(side));
    return std::pair(!contest.IsBelowMinimum(side), rank);
  };
  return place_of(a) < place_of(b);
}

bool Queues::IsOwedRoom(const FairShare& waiting, const FairShare& rival) {
  if (!GoesBefore(waiting, rival)) return false;
  const Contest contest(waiting, rival);
  const Resources held = contest.HeldBy(waiting);
  if (contest.IsBelowMinimum(waiting) || !held.Overlaps(waiting.need())) {
    return true;
  }
  // If taking the room from the rival would only turn the tables, the two would
  // keep emptying workers for each other.
  const Resources left_to_rival =
      (contest.HeldBy(rival) + rival.need()).MinusOrZero(waiting.need());
  return contest.ShareWith(waiting, held + waiting.need()) <=
         contest.ShareWith(rival, left_to_rival);
}

void Queues::AccountFor(Duration elapsed, Duration typical_task) {
  constexpr Resource kSlot = Resource::kMapSlots;
  const auto competes = [](const Queue& queue) {
    return queue.First(kSlot).has_value() &&
           queue.HasRoomFor(Resources::Of(kSlot, 1));
  };
  const double tasks = ToSeconds(elapsed) / ToSeconds(typical_task);
  double least = std::numeric_limits<double>::infinity();
  double largest_task = 0;
  double heaviest_slot = 0;
  for (Queue& queue : queues_) {
    if (!competes(queue)) continue;
    const double weight = queue.settings().weight;
    queue.lead_ += tasks * queue.InSlots(queue.usage().running, kSlot) / weight;
    least = std::min(least, queue.lead_);
    const Resources& need = queue.First(kSlot)->stage->need();
    largest_task = std::max(largest_task, queue.InSlots(need, kSlot));
    heaviest_slot = std::max(heaviest_slot, 1 / weight);
  }
  // The cap keeps this to rounding: a queue pays nothing back for having used
  // slots that no one else could. It is enough for IsOwedRoom.
  const double most = 2 * largest_task * heaviest_slot;
  for (Queue& queue : queues_) {
    queue.lead_ = competes(queue) ? std::min(queue.lead_ - least, most) : 0;
  }
}

Resources Queues::Total(Resources QueueUsage::* part) const {
  Resources total;
  for (const Queue& queue : queues_) total += queue.usage().*part;
  return total;
}

Queue& Queues::FindOrAdd(const std::string& name) {
  const auto found = std::ranges::find(queues_, name, &Queue::name);
  return found != queues_.end() ? *found : queues_.emplace_back(name, cluster_);
}

void Queues::DropUnused() {
  queues_.remove_if([](const Queue& queue) {
    return !queue.is_declared_ && queue.jobs_ == 0;
  });
}

}  // namespace jobtracker
