#include "scheduler/sharing/dispatcher.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "scheduler/cluster/blame.h"
#include "scheduler/sharing/preemption.h"
#include "scheduler/sharing/speculation.h"

namespace jobtracker {
namespace {

constexpr int kTurnsPerRound = 4096;
constexpr int kRetriesPerTurn = 16;
// A job that is awake, and has had no turn for this many rounds, stops
// watching.
constexpr int kRoundsWatched = 8;
// Bounds on how long a job that declined is left alone.
constexpr Duration kShortestSleep = std::chrono::milliseconds(2);
constexpr Duration kLongestSleep = std::chrono::seconds(1);

template <typename Predicate>
bool AnyCouldRun(const Cluster& cluster, const JobInProgress& job,
                 Predicate also) {
  return std::ranges::any_of(cluster.workers.accepting(),
                             [&](const Worker* worker) {
                               return worker->CouldRun(job) && also(*worker);
                             });
}

}  // namespace

Time Dispatcher::RunRound() {
  Round round(cluster_);
  NoteStarvation(cluster_);
  WakeJobs();
  const Time next_step = steps_.LaunchSteps();
  FillReservations(round);
  const bool reduces_are_out = reduces_.HandOutSlots();
  if (!HandOutSlots(round) || !reduces_are_out) return cluster_.now;
  Speculate(round);

  Time next = std::min(next_step, Preempt(cluster_));
  if (cluster_.workers.free().empty()) return next;
  for (const JobTimers* timers :
       {&cluster_.sleepers, &cluster_.speculation_timers}) {
    if (!timers->empty()) next = std::min(next, timers->begin()->first);
  }
  return next;
}

void Dispatcher::WakeJobs() {
  WorkerRegistry& workers = cluster_.workers;
  const bool workers_changed =
      std::exchange(workers_version_, workers.version()) != workers.version();
  cluster_.WakeAll(workers_changed ? kNever : cluster_.now);

  if (workers.freed_hosts().empty()) return;
  std::erase_if(cluster_.watchers, [&](JobInProgress* job) {
    JobScheduling& notes = job->scheduling();
    notes.watching = notes.asleep_until ||
                     cluster_.round - notes.offers_round <= kRoundsWatched;
    if (!notes.watching) return true;
    for (const Host* host : workers.freed_hosts()) {
      HostMaps* maps = job->pending().On(host->id);
      if (maps == nullptr) continue;
      notes.offers.Insert(*maps);
      cluster_.Wake(*job);
    }
    return false;
  });
  workers.freed_hosts().Clear();
}

void Dispatcher::FillReservations(Round& round) {
  const std::vector<Worker*> reserved(cluster_.reserved_workers.begin(),
                                      cluster_.reserved_workers.end());
  const bool some_queue_is_desperate =
      std::ranges::any_of(cluster_.queues.all(), &Queue::desperate);
  for (Worker* worker : reserved) {
    JobInProgress* job = worker->reserved_for;
    if (job == nullptr) continue;
    const JobScheduling& notes = job->scheduling();
    const bool must_yield = some_queue_is_desperate && !notes.queue->desperate;
    const bool still_wanted = worker->accepting && !must_yield &&
                              notes.counted_pending >= notes.reserved_slots;
    if (still_wanted &&
        worker->unused_slots() < job->settings().slots_per_map) {
      continue;
    }
    cluster_.Reserve(*worker, nullptr);
    if (still_wanted && !LaunchRetry(*job, round)) {
      round.LaunchClosest(*job, PlacementReason::kReservedWorker);
    }
  }
}

bool Dispatcher::HandOutSlots(Round& round) {
  std::vector<JobInProgress*> passed;
  int turns = 0;
  for (; turns < kTurnsPerRound && !cluster_.workers.free().empty(); ++turns) {
    JobInProgress* job = cluster_.queues.Neediest(cluster_.round);
    if (job == nullptr) break;
    if (std::ranges::none_of(
            cluster_.workers.free(),
            [job](const Worker* worker) { return worker->CouldRun(*job); })) {
      job->scheduling().lane->closed_in_round = cluster_.round;
      continue;
    }
    if (TakeTurn(*job, round) || job->scheduling().asleep_until) continue;
    // It waits for any host where it has not failed, so it sits out this round
    // only.
    passed.push_back(job);
    cluster_.Sleep(*job, kNever);
    --turns;
  }
  for (JobInProgress* job : passed) cluster_.Wake(*job);
  return turns < kTurnsPerRound;
}

bool Dispatcher::TakeTurn(JobInProgress& job, Round& round) {
  JobScheduling& notes = job.scheduling();
  DecideOnBadHosts(job);
  if (!notes.queue->CouldEverHold(job.settings().slots_per_map)) {
    cluster_.Sleep(job, kNever);  // Until the settings change.
    return false;
  }
  const auto& free = cluster_.workers.free();
  if (std::ranges::none_of(free, [&job](const Worker* worker) {
        return Round::Fits(job, *worker);
      })) {
    return ReserveWorker(job);
  }
  if (LaunchRetry(job, round)) return true;

  const PlacementPolicy::Verdict verdict = policy_->Place(job, round);
  if (verdict.launched || round.LaunchUnlocated(job) ||
      round.LaunchStranded(job) ||
      (notes.queue->desperate &&
       round.LaunchClosest(job, PlacementReason::kStarvedQueue))) {
    return true;
  }
  if (!notes.waiting_since) notes.waiting_since = cluster_.now;
  if (!job.pending().retries().empty()) return false;

  round.Watch(job);
  const Time now = cluster_.now;
  cluster_.Sleep(
      job, std::clamp(round.search_was_cut_short() ? now : verdict.ask_again,
                      now + kShortestSleep, now + kLongestSleep));
  return false;
}

// A retry does not wait for its data. It does wait for a host on which it has
// not failed, or else for such a worker, as long as there is one.
bool Dispatcher::LaunchRetry(JobInProgress& job, Round& round) {
  int tried = 0;
  for (const MapIndex map : job.pending().retries()) {
    if (++tried > kRetriesPerTurn) break;
    const TaskId task = job.MapId(map);
    const Blame least = LeastBlame(cluster_, job, task, [&](const Worker& any) {
      return any.CouldRun(job) && !Round::Avoids(job, any);
    });
    Worker* worker = round.ClosestFreeWorker(job, map, [&](const Worker& any) {
      return BlameOf(any, job, task) <= least;
    });
    if (worker == nullptr) continue;
    round.Launch(job, map, *worker, PlacementReason::kRetry);
    return true;
  }
  return false;
}

// Keeps smaller maps off one worker until a map of this job fits there. Prefers
// a worker on the job's data, then the one with the most room.
bool Dispatcher::ReserveWorker(JobInProgress& job) {
  const auto merit = [&job](const Worker& worker) {
    return std::pair(job.pending().On(worker.host) != nullptr,
                     worker.offered_slots);
  };
  Worker* best = nullptr;
  for (Worker* worker : cluster_.workers.free()) {
    if (!worker->CouldRun(job) || Round::Avoids(job, *worker)) continue;
    if (best == nullptr || merit(*worker) > merit(*best)) best = worker;
  }
  if (best != nullptr) cluster_.Reserve(*best, &job);
  return best != nullptr;
}

// When tasks fail on most hosts, the fault is the job's.
void Dispatcher::DecideOnBadHosts(JobInProgress& job) {
  JobScheduling& notes = job.scheduling();
  notes.avoids_bad_hosts =
      !notes.bad_hosts.empty() &&
      2 * std::ssize(notes.bad_hosts) <= cluster_.workers.accepting_hosts() &&
      AnyCouldRun(cluster_, job, [&notes](const Worker& worker) {
        return !notes.bad_hosts.contains(worker.host);
      });
  notes.avoids_bad_workers =
      !notes.bad_workers.empty() &&
      AnyCouldRun(cluster_, job, [&](const Worker& worker) {
        return !notes.bad_workers.contains(worker.info->session) &&
               !Round::Avoids(job, worker.host);
      });
}

}  // namespace jobtracker
