#include "scheduler/sharing/preemption.h"

#include <algorithm>
#include <functional>
#include <ranges>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "scheduler/placement/round.h"

namespace jobtracker {
namespace {

// Killed attempts get this long to free their slots before more are killed.
constexpr Duration kTimeToDie = std::chrono::seconds(5);

int64_t Shortfall(const Queue& queue) {
  return queue.min_share() - queue.running_slots;
}

bool CanBeSpared(const HeldAttempt& held, const Queue& starved) {
  if (held.attempt == nullptr || held.slots == 0) return false;
  const Queue& owner = *held.job->scheduling().queue;
  return &owner != &starved &&
         owner.running_slots - held.slots >= owner.min_share();
}

// Slots that are free or about to be.
int VacantSlots(const Worker& worker) {
  int slots = worker.info->map_slots;
  for (const HeldAttempt& held : worker.attempts) {
    if (held.attempt != nullptr) slots -= held.slots;
  }
  return slots;
}

// Kills the worker's newest spare attempts until one more map fits there, if
// that is within reach.
void MakeRoom(Worker& worker, int per_map, const Queue& starved,
              Cluster& cluster) {
  int missing = per_map - VacantSlots(worker) % per_map;
  int spare = 0;
  for (const HeldAttempt& held : worker.attempts) {
    if (CanBeSpared(held, starved)) spare += held.slots;
  }
  if (spare < missing) return;
  for (const HeldAttempt& held : worker.attempts | std::views::reverse) {
    if (missing <= 0 || !CanBeSpared(held, starved)) continue;
    missing -= held.slots;
    cluster.Kill(*held.attempt,
                 absl::StrCat("preempted for queue ", starved.name));
  }
}

void FreeSlots(int64_t wanted, const JobInProgress& job, Cluster& cluster) {
  const Queue& queue = *job.scheduling().queue;
  const int per_map = job.settings().slots_per_map;
  // Only whole maps' worth of room on one worker is of use.
  const auto usable = [per_map](const Worker& worker) {
    return VacantSlots(worker) / per_map * per_map;
  };

  std::vector<std::pair<Time, Worker*>> starts;
  for (Worker* worker : cluster.workers.accepting()) {
    if (!worker->CouldRun(job) || Round::Avoids(job, *worker)) continue;
    wanted -= usable(*worker);
    for (const HeldAttempt& held : worker->attempts) {
      if (CanBeSpared(held, queue))
        starts.emplace_back(held.attempt->start, worker);
    }
  }
  // The newest attempts have the least work to lose.
  std::ranges::stable_sort(starts, std::greater<>(),
                           &std::pair<Time, Worker*>::first);
  for (const auto& [start, worker] : starts) {
    if (wanted <= 0) return;
    const int before = usable(*worker);
    MakeRoom(*worker, per_map, queue, cluster);
    wanted -= usable(*worker) - before;
  }
}

// Preempts for the queue's waiting jobs, as far as any worker could run them.
void PreemptFor(const Queue& queue, Cluster& cluster) {
  const JobInProgress* first = nullptr;
  int64_t waiting = 0;
  for (const auto& [id, job] : cluster.jobs) {
    const JobScheduling& notes = job->scheduling();
    if (notes.queue != &queue || notes.counted_pending == 0 ||
        !queue.CouldEverHold(job->settings().slots_per_map)) {
      continue;
    }
    const auto could_run = [&job = *job](const Worker* worker) {
      return worker->CouldRun(job);
    };
    if (std::ranges::none_of(cluster.workers.accepting(), could_run)) continue;
    if (first == nullptr) first = job.get();
    waiting += notes.counted_pending;
    if (waiting >= Shortfall(queue)) break;
  }
  if (first != nullptr)
    FreeSlots(std::min(waiting, Shortfall(queue)), *first, cluster);
}

}  // namespace

void NoteStarvation(Cluster& cluster) {
  for (Queue& queue : cluster.queues.all()) {
    if (!queue.settings.preempt_after || Shortfall(queue) <= 0) {
      queue.preempt_at.reset();
      queue.desperate = false;
      continue;
    }
    if (!queue.preempt_at) {
      queue.preempt_at = cluster.now + *queue.settings.preempt_after;
    }
    if (queue.desperate || cluster.now < *queue.preempt_at) continue;
    queue.desperate = true;
    cluster.WakeAll();
  }
}

Time Preempt(Cluster& cluster) {
  Time next = kNever;
  for (Queue& queue : cluster.queues.all()) {
    if (!queue.preempt_at) continue;
    if (cluster.now >= *queue.preempt_at) {
      queue.preempt_at = cluster.now + kTimeToDie;
      if (Shortfall(queue) > 0) PreemptFor(queue, cluster);
    }
    next = std::min(next, *queue.preempt_at);
  }
  return next;
}

}  // namespace jobtracker
