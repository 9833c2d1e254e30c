#include "scheduler/preemption.h"

#include <algorithm>
#include <tuple>
#include <vector>

#include "absl/strings/str_cat.h"
#include "scheduler/round.h"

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

// Spare attempts on the worker, newest first.
std::vector<Attempt*> VictimsOn(const Worker& worker, const Queue& starved) {
  std::vector<Attempt*> victims;
  for (const HeldAttempt& held : worker.attempts) {
    if (CanBeSpared(held, starved)) victims.push_back(held.attempt);
  }
  std::ranges::reverse(victims);
  return victims;
}

void PreemptFor(Queue& queue, const JobInProgress& job, Cluster& cluster) {
  const int per_map = job.settings().slots_per_map;
  // Only whole maps' worth of room on one worker is of use.
  const auto usable = [per_map](const Worker& worker) {
    return VacantSlots(worker) / per_map * per_map;
  };
  int64_t wanted = Shortfall(queue);
  std::vector<std::pair<Worker*, Attempt*>> candidates;
  for (Worker* worker : cluster.workers.accepting()) {
    if (!worker->CouldRun(job) || Round::Avoids(job, worker->host)) continue;
    wanted -= usable(*worker);
    int reachable = VacantSlots(*worker);
    for (const HeldAttempt& held : worker->attempts) {
      if (CanBeSpared(held, queue)) reachable += held.slots;
    }
    if (reachable < per_map) continue;
    for (Attempt* attempt : VictimsOn(*worker, queue)) {
      candidates.emplace_back(worker, attempt);
    }
  }
  // Second attempts cost nothing to lose, and the newest cost least.
  std::ranges::stable_sort(candidates, std::greater<>(), [](auto& candidate) {
    const Attempt& attempt = *candidate.second;
    return std::tuple(attempt.reason == PlacementReason::kSpeculation,
                      attempt.start);
  });

  for (const auto& [worker, first] : candidates) {
    if (wanted <= 0) return;
    const int before = usable(*worker);
    std::vector<Attempt*> victims = VictimsOn(*worker, queue);
    if (std::ranges::count(victims, first) == 0) continue;
    for (Attempt* victim = first; usable(*worker) == before && !victims.empty();
         victim = victims.empty() ? nullptr : victims.front()) {
      cluster.Kill(*victim, absl::StrCat("preempted for queue ", queue.name));
      victims = VictimsOn(*worker, queue);
    }
    wanted -= usable(*worker) - before;
  }
}

// A job of the queue that has maps to launch and a worker that could run them.
const JobInProgress* WaitingJob(const Queue& queue, const Cluster& cluster) {
  if (!queue.ready.empty()) return queue.ready.begin()->second;
  for (const Worker* worker : cluster.reserved_workers) {
    if (worker->reserved_for->scheduling().queue == &queue) {
      return worker->reserved_for;
    }
  }
  return nullptr;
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
      const JobInProgress* job = WaitingJob(queue, cluster);
      if (job != nullptr && Shortfall(queue) > 0) {
        PreemptFor(queue, *job, cluster);
      }
    }
    next = std::min(next, *queue.preempt_at);
  }
  return next;
}

}  // namespace jobtracker
