#include "scheduler/sharing/reduce_dispatcher.h"

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <vector>

#include "scheduler/cluster/blame.h"

namespace jobtracker {
namespace {

constexpr int kReduceTurnsPerRound = 4096;
constexpr int kReducesPerTurn = 16;
// Reduces that give way get this long to free their slots before more do.
constexpr Duration kTimeToGiveWay = std::chrono::seconds(5);
// The share of a reduce's progress that is fetching.
constexpr float kFetchShare = 1.F / 3;

}  // namespace

bool ReduceDispatcher::HandOutSlots() {
  const auto& free = cluster_.workers.free_to_reduce();
  std::vector<JobInProgress*> passed;
  int turns = 0;
  while (turns < kReduceTurnsPerRound &&
         !(free.empty() && cluster_.jobs_reducing_early.empty())) {
    JobInProgress* job = cluster_.queues.NextToReduce(cluster_.round);
    if (job == nullptr) break;
    if (std::ranges::none_of(
            free, [job](const Worker* worker) { return worker->Runs(*job); })) {
      job->scheduling().lane->closed_to_reduces_in_round = cluster_.round;
      MakeRoomFor(*job);
    } else if (LaunchOne(*job)) {
      ++turns;
    } else {
      MakeRoomFor(*job);
      Queues::UpdateReduces(*job, false);
      passed.push_back(job);
    }
  }
  for (JobInProgress* job : passed) cluster_.Settle(*job);
  return turns < kReduceTurnsPerRound;
}

// Goes round the workers. A reduce waits for a host on which it has not failed,
// or else for such a worker, as long as there is one.
bool ReduceDispatcher::LaunchOne(JobInProgress& job) {
  const auto& free = cluster_.workers.free_to_reduce();
  const auto could_reduce = [&job](const Worker& worker) {
    return worker.CouldReduce(job);
  };
  int tried = 0;
  for (const int32_t index : job.pending_reduces()) {
    if (++tried > kReducesPerTurn) break;
    const TaskId task = {job.id(), TaskType::kReduce, index};
    const bool is_retry = job.FindTask(task)->failures > 0;
    const Blame least = LeastBlame(cluster_, job, task, could_reduce);
    for (size_t seen = 0; seen < free.size(); ++seen) {
      Worker& worker = free.At(cursor_++);
      if (!worker.Runs(job) || BlameOf(worker, job, task) > least) continue;
      cluster_.Launch(
          job, task, worker,
          is_retry ? PlacementReason::kRetry : PlacementReason::kNoLocations);
      return true;
    }
  }
  return false;
}

void ReduceDispatcher::MakeRoomFor(JobInProgress& job) {
  if (!job.MapsAreFinished() || cluster_.jobs_reducing_early.empty() ||
      cluster_.now < job.scheduling().claims_at)
    return;
  job.scheduling().claims_at = cluster_.now + kTimeToGiveWay;

  std::vector<Attempt*> idle;
  for (const JobId& id : cluster_.jobs_reducing_early) {
    const JobInProgress& other = *cluster_.FindJob(id);
    for (Attempt* attempt : other.live_attempts()) {
      const Worker& worker = *cluster_.workers.Find(attempt->worker->session);
      if (IsWaitingForMaps(other, *attempt) && worker.accepting &&
          worker.Runs(job))
        idle.push_back(attempt);
    }
  }
  // The newest have fetched the least.
  std::ranges::stable_sort(idle, std::greater<>(), &Attempt::start);
  idle.resize(std::min(idle.size(), job.pending_reduces().size()));
  for (Attempt* attempt : idle) {
    cluster_.FindJob(attempt->id.task.job)->scheduling().has_yielded = true;
    cluster_.Kill(*attempt, "it was waiting for maps, and gave way to " +
                                ToString(job.id()));
  }
}

bool IsWaitingForMaps(const JobInProgress& job, const Attempt& attempt) {
  return attempt.id.task.type == TaskType::kReduce &&
         attempt.state == AttemptState::kRunning &&
         attempt.progress < kFetchShare && !job.MapsAreFinished();
}

}  // namespace jobtracker
