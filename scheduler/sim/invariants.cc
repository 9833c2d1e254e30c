#include "scheduler/sim/invariants.h"

#include <algorithm>
#include <map>

#include "base/status.h"

#define REQUIRE(condition, subject)                                    \
  do {                                                                 \
    if (!(condition)) {                                                \
      return absl::InternalError(                                      \
          absl::StrCat(subject, " breaks the invariant " #condition)); \
    }                                                                  \
  } while (false)

namespace jobtracker {
namespace {

absl::Status CheckWorker(const Cluster& cluster, const Worker& worker,
                         bool may_lie) {
  const std::string& name = worker.info->worker_id;
  int used = 0;
  int reducing = 0;
  for (const HeldAttempt& held : worker.attempts) {
    used += held.slots;
    reducing += held.reduce_slots;
    if (held.attempt == nullptr) continue;
    REQUIRE(cluster.FindJob(held.id.task.job) == held.job, name);
    REQUIRE(held.job->FindAttempt(held.id) == held.attempt, name);
    REQUIRE(!IsFinal(held.attempt->state), name);
    REQUIRE(held.attempt->worker->session == worker.info->session, name);
  }
  REQUIRE(used == worker.used_slots, name);
  const auto is_given = [&worker](int HeldAttempt::* slots) {
    return std::ranges::any_of(
        worker.attempts, [slots](const HeldAttempt& held) {
          return held.attempt != nullptr && !held.reported && held.*slots > 0;
        });
  };
  REQUIRE(used <= worker.info->map_slots ||
              (may_lie && !is_given(&HeldAttempt::slots)),
          name);
  REQUIRE(reducing == worker.used_reduce_slots, name);
  REQUIRE(reducing <= worker.info->reduce_slots ||
              (may_lie && !is_given(&HeldAttempt::reduce_slots)),
          name);
  REQUIRE((worker.reduce_position != kNotInSet) ==
              (worker.accepting && !worker.is_backlogged() &&
               reducing < worker.info->reduce_slots),
          name);
  REQUIRE(worker.offered_slots <= worker.unused_slots(), name);
  REQUIRE((worker.offered_slots > 0) == (worker.free_position != kNotInSet),
          name);
  const bool offers = worker.accepting && worker.reserved_for == nullptr &&
                      !worker.is_backlogged();
  REQUIRE(worker.offered_slots == (offers ? worker.unused_slots() : 0), name);
  return absl::OkStatus();
}

absl::Status CheckTask(const TaskInProgress& task, const std::string& name) {
  int live = 0;
  int succeeded = 0;
  int grants = 0;
  std::map<int32_t, int> numbers;
  for (const Attempt* attempt = task.last_attempt; attempt != nullptr;
       attempt = attempt->previous) {
    live += IsFinal(attempt->state) ? 0 : 1;
    succeeded += attempt->has_output() ? 1 : 0;
    grants += attempt->granted && !IsFinal(attempt->state) ? 1 : 0;
    REQUIRE(++numbers[attempt->id.number] == 1, name);
  }
  REQUIRE(live == task.live_attempts, name);
  REQUIRE((live > 0) == (task.state == TaskState::kRunning), name);
  REQUIRE(succeeded == (task.state == TaskState::kSucceeded ? 1 : 0), name);
  REQUIRE(grants <= 1, name);
  return absl::OkStatus();
}

absl::Status CheckMaps(const JobInProgress& job) {
  const std::string name = ToString(job.id());
  const PendingMaps& pending = job.pending();
  std::map<TaskState, int32_t> in_state;
  std::map<HostId, int32_t> fresh_on_host;
  for (MapIndex index = 0; index < std::ssize(job.maps()); ++index) {
    const TaskInProgress& map = job.map(index);
    RETURN_IF_ERROR(CheckTask(map, name));
    ++in_state[job.StateOf(map)];
    const bool awaits_retry =
        map.state == TaskState::kPending && !map.is_fresh();
    REQUIRE(pending.retries().contains(index) == awaits_retry, name);
    if (!map.is_fresh()) continue;
    for (const LocationIndex location : map.split.locations) {
      ++fresh_on_host[pending.At(location).host];
      REQUIRE(std::ranges::count(pending.At(location).stack, index) > 0, name);
    }
  }
  for (const auto& [state, count] : in_state) {
    REQUIRE(job.CountMaps(state) == count, name);
  }
  for (const HostMaps& maps : pending.all_hosts()) {
    REQUIRE(maps.count == fresh_on_host[maps.host], name);
    REQUIRE((maps.count > 0) == (maps.position != kNotInSet), name);
  }
  return absl::OkStatus();
}

absl::Status CheckReduces(const JobInProgress& job) {
  const std::string name = ToString(job.id());
  std::map<TaskState, int32_t> in_state;
  for (int32_t index = 0; index < std::ssize(job.reduces()); ++index) {
    const TaskInProgress& reduce = job.reduces()[index];
    RETURN_IF_ERROR(CheckTask(reduce, name));
    ++in_state[job.StateOf(reduce)];
    REQUIRE(job.pending_reduces().contains(index) ==
                (reduce.state == TaskState::kPending),
            name);
  }
  for (const auto& [state, count] : in_state) {
    REQUIRE(job.Count(TaskType::kReduce, state) == count, name);
  }
  return absl::OkStatus();
}

absl::Status CheckJob(const Cluster& cluster, const JobInProgress& job) {
  const std::string name = ToString(job.id());
  RETURN_IF_ERROR(CheckMaps(job));
  RETURN_IF_ERROR(CheckReduces(job));
  int64_t slots = 0;
  int64_t reduce_slots = 0;
  for (const Attempt* attempt : job.live_attempts()) {
    REQUIRE(job.Needs(attempt->id.task) || job.MustBeSeenToEnd(*attempt), name);
    const Worker* worker = cluster.workers.Find(attempt->worker->session);
    REQUIRE(worker != nullptr, name);
    const auto held =
        std::ranges::find(worker->attempts, attempt, &HeldAttempt::attempt);
    REQUIRE(held != worker->attempts.end(), name);
    slots += held->slots;
    reduce_slots += held->reduce_slots;
  }
  const JobScheduling& notes = job.scheduling();
  REQUIRE(slots == notes.running_slots, name);
  REQUIRE(slots == notes.counted_running, name);
  REQUIRE(reduce_slots == notes.running_reduces, name);
  REQUIRE(reduce_slots == notes.counted_reduces, name);
  REQUIRE(cluster.jobs_reducing_early.contains(job.id()) ==
              (reduce_slots > 0 && !job.MapsAreFinished()),
          name);
  REQUIRE(!job.has_unsaved_changes() || notes.saved_in == cluster.open_batch,
          name);
  return absl::OkStatus();
}

absl::Status CheckQueue(const Cluster& cluster, const Queue& queue) {
  int jobs = 0;
  int64_t slots = 0;
  size_t ready = 0;
  for (const auto& [id, job] : cluster.jobs) {
    const JobScheduling& notes = job->scheduling();
    if (notes.queue != &queue) continue;
    ++jobs;
    slots += notes.running_slots + notes.reserved_slots;
    ready += (notes.rank ? 1 : 0) + (notes.reduce_rank ? 1 : 0);
  }
  REQUIRE(jobs == queue.jobs, queue.name);
  REQUIRE(slots == queue.held_slots(), queue.name);
  for (const auto& [needs, lane] : queue.lanes)
    ready -= lane.ready.size() + lane.ready_to_reduce.size();
  REQUIRE(ready == 0, queue.name);
  return absl::OkStatus();
}

absl::Status CheckCluster(const Cluster& cluster, bool workers_may_lie) {
  for (const Worker& worker : cluster.workers.all()) {
    RETURN_IF_ERROR(CheckWorker(cluster, worker, workers_may_lie));
  }
  for (const auto& [id, job] : cluster.jobs) {
    RETURN_IF_ERROR(CheckJob(cluster, *job));
  }
  for (const Queue& queue : cluster.queues.all()) {
    RETURN_IF_ERROR(CheckQueue(cluster, queue));
  }
  // A job that has left memory must be in no index.
  for (const JobInProgress* watcher : cluster.watchers) {
    REQUIRE(std::ranges::any_of(cluster.jobs,
                                [watcher](const auto& entry) {
                                  return entry.second.get() == watcher;
                                }),
            "a watcher");
  }
  for (const JobTimers* timers :
       {&cluster.sleepers, &cluster.speculation_timers}) {
    for (const auto& [time, id] : *timers) {
      REQUIRE(cluster.FindJob(id) != nullptr, ToString(id));
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckInvariants(const Cluster& cluster) {
  return CheckCluster(cluster, false);
}

absl::Status CheckInvariantsDespiteLies(const Cluster& cluster) {
  return CheckCluster(cluster, true);
}

}  // namespace jobtracker
