#include "scheduler/sharing/queues.h"

#include <limits>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "base/status.h"

namespace jobtracker {
namespace {

constexpr size_t kMaxQueues = 256;

// From 1/4 for the lowest priority to 4 for the highest.
double WeightOf(Priority priority) {
  return (1 << static_cast<int>(priority)) / 8.0;
}

JobRank RankOf(const JobInProgress& job, int64_t slots) {
  const JobScheduling& notes = job.scheduling();
  const Priority priority = job.settings().priority;

  const bool fair = notes.queue->settings.order == JobOrder::kFair;
  return {fair ? static_cast<double>(slots) / WeightOf(priority) : 0,
          -static_cast<int>(priority), job.id()};
}

template <typename Rank>
void Reorder(absl::btree_map<Rank, JobInProgress*>& ready, JobInProgress& job,
             std::optional<Rank>& rank, const std::optional<Rank>& new_rank) {
  if (new_rank == rank) return;
  if (new_rank) ready.emplace(*new_rank, &job);
  if (rank) ready.erase(*rank);
  rank = new_rank;
}

auto LaneKey(const JobInProgress& job) {
  return std::pair(job.settings().runner, job.settings().slots_per_map);
}

// For the first job of a queue. The lowest goes first.
auto TurnOf(const JobInProgress& job) {
  const Queue& queue = *job.scheduling().queue;
  const auto held = static_cast<double>(queue.held_slots());
  const bool owed = queue.held_slots() < queue.min_share();
  const double share = owed ? held / static_cast<double>(queue.min_share())
                            : held / queue.settings.weight + queue.lead;
  const JobRank& first = *job.scheduling().rank;
  return std::tuple(!owed, share, first.negated_priority, first.id);
}

}  // namespace

JobInProgress* Queue::First(std::optional<int64_t> round) const {
  JobInProgress* first = nullptr;
  for (const auto& [needs, lane] : lanes) {
    if (lane.ready.empty() || lane.closed_in_round == round) continue;
    const auto& [rank, job] = *lane.ready.begin();
    if (first == nullptr || rank < first->scheduling().rank) first = job;
  }
  return first;
}

void Queues::Configure(const std::map<std::string, QueueSettings>& declared) {
  any_name_allowed_ = declared.empty();
  for (Queue& queue : queues_) queue.declared = false;
  Queue& standard = FindOrAdd("default");
  standard.settings = {};
  standard.declared = true;
  for (const auto& [name, settings] : declared) {
    Queue& queue = FindOrAdd(name);
    queue.settings = settings;
    queue.declared = true;
  }
  DropUnused();
}

absl::Status Queues::CheckOpen(const std::string& name) const {
  std::vector<std::string> open;
  for (const Queue& queue : queues_) {
    if (queue.declared || any_name_allowed_) open.push_back(queue.name);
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

void Queues::Add(JobInProgress& job) {
  Queue& queue = FindOrAdd(job.settings().queue);
  ++queue.jobs;
  job.scheduling().queue = &queue;
  job.scheduling().lane = &queue.lanes[LaneKey(job)];
  ++job.scheduling().lane->jobs;
}

void Queues::Remove(JobInProgress& job) {
  Update(job, 0, false);
  UpdateReduces(job, false);
  JobScheduling& notes = job.scheduling();
  if (--std::exchange(notes.lane, nullptr)->jobs == 0)
    notes.queue->lanes.erase(LaneKey(job));
  --std::exchange(notes.queue, nullptr)->jobs;
  DropUnused();
}

void Queues::Update(JobInProgress& job, int64_t pending_slots, bool ready) {
  JobScheduling& notes = job.scheduling();
  Queue& queue = *notes.queue;
  const auto recount = [](int64_t& total, int64_t& counted, int64_t now) {
    total += now - std::exchange(counted, now);
  };
  recount(queue.running_slots, notes.counted_running, notes.running_slots);
  recount(queue.reserved_slots, notes.counted_reserved, notes.reserved_slots);
  recount(queue.pending_slots, notes.counted_pending, pending_slots);

  std::optional<JobRank> rank;
  if (ready) rank = RankOf(job, notes.running_slots + notes.reserved_slots);
  Reorder(notes.lane->ready, job, notes.rank, rank);
}

JobInProgress* Queues::Neediest(int64_t round) const {
  JobInProgress* best = nullptr;
  for (const Queue& queue : queues_) {
    JobInProgress* job = queue.First(round);
    if (job == nullptr) continue;
    // The queue waits for room for its first job, or small maps would starve
    // it.
    const int slots = job->settings().slots_per_map;
    if (!queue.HasRoomFor(slots) && queue.CouldEverHold(slots)) continue;
    if (best == nullptr || TurnOf(*job) < TurnOf(*best)) best = job;
  }
  return best;
}

void Queues::UpdateReduces(JobInProgress& job, bool ready) {
  JobScheduling& notes = job.scheduling();
  notes.queue->running_reduces +=
      notes.running_reduces -
      std::exchange(notes.counted_reduces, notes.running_reduces);
  std::optional<ReduceRank> rank;
  if (ready)
    rank = {!job.MapsAreFinished(), RankOf(job, notes.running_reduces)};
  Reorder(notes.lane->ready_to_reduce, job, notes.reduce_rank, rank);
}

JobInProgress* Queues::NextToReduce(int64_t round) const {
  const auto turn_of = [](const JobInProgress* job) {
    const JobScheduling& notes = job->scheduling();
    return std::tuple(notes.reduce_rank->is_early,
                      static_cast<double>(notes.queue->running_reduces) /
                          notes.queue->settings.weight,
                      notes.reduce_rank->rank);
  };
  JobInProgress* best = nullptr;
  for (const Queue& queue : queues_) {
    for (const auto& [needs, lane] : queue.lanes) {
      if (lane.ready_to_reduce.empty() ||
          lane.closed_to_reduces_in_round == round)
        continue;
      JobInProgress* job = lane.ready_to_reduce.begin()->second;
      if (best == nullptr || turn_of(job) < turn_of(best)) best = job;
    }
  }
  return best;
}

void Queues::AccountFor(Duration elapsed, Duration typical_task) {
  const auto competes = [](const Queue& queue) {
    return queue.First() != nullptr && queue.HasRoomFor(1);
  };
  const double tasks = ToSeconds(elapsed) / ToSeconds(typical_task);
  double least = std::numeric_limits<double>::infinity();
  double heaviest_slot = 0;
  for (Queue& queue : queues_) {
    if (!competes(queue)) continue;
    queue.lead += tasks * static_cast<double>(queue.running_slots) /
                  queue.settings.weight;
    least = std::min(least, queue.lead);
    heaviest_slot = std::max(heaviest_slot, 1 / queue.settings.weight);
  }
  // The cap keeps this to rounding: a queue pays nothing back for having used
  // slots that no one else could.
  for (Queue& queue : queues_) {
    queue.lead =
        competes(queue) ? std::min(queue.lead - least, 2 * heaviest_slot) : 0;
  }
}

Queue& Queues::FindOrAdd(const std::string& name) {
  const auto found = std::ranges::find(queues_, name, &Queue::name);
  if (found != queues_.end()) return *found;
  return queues_.emplace_back(Queue{.name = name});
}

void Queues::DropUnused() {
  queues_.remove_if(
      [](const Queue& queue) { return !queue.declared && queue.jobs == 0; });
}

}  // namespace jobtracker
