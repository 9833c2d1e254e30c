#include "scheduler/sharing/step_dispatcher.h"

#include <algorithm>
#include <chrono>
#include <compare>
#include <optional>
#include <string>

#include "absl/container/btree_set.h"
#include "scheduler/cluster/blame.h"

namespace jobtracker {
namespace {

// Steps take no slots, so that a busy cluster does not hold up a job's start or
// end. This bounds them instead.
constexpr int kStepsPerWorker = 4;
constexpr Duration kFirstBackOff = std::chrono::seconds(1);

bool HasRoomForStep(const Worker* worker) {
  return std::ranges::count_if(worker->attempts, [](const HeldAttempt& held) {
           return !IsMapOrReduce(held.id.task.type);
         }) < kStepsPerWorker;
}

// A commit or an abort with finished work at stake waits longer after each
// failure, so that its few attempts outlast a short outage.
Time DueTime(const JobInProgress& job, const TaskId& step) {
  const TaskInProgress& task = *job.FindTask(step);
  if (step.type != TaskType::kJobCleanup || task.failures == 0 ||
      job.Count(job.last_phase(), TaskState::kSucceeded) == 0)
    return {};
  return task.last_attempt->finish + kFirstBackOff * (1 << (task.failures - 1));
}

// What speaks against giving a step to a worker, the weightiest first.
struct Drawbacks {
  auto operator<=>(const Drawbacks&) const = default;

  Blame blame = Blame::kNone;
  bool has_problem = false;
  bool cannot_fence = false;
  // A commit on another worker than the set-up's shows that the output is not
  // on that one's own disk.
  bool ran_setup = false;
};

Drawbacks DrawbacksOf(const Worker& worker, const JobInProgress& job,
                      const TaskId& step) {
  const Attempt* setup = job.FindTask(job.SetupTask())->winner();
  return {.blame = BlameOf(worker, job, step),
          .has_problem = !worker.accepting,
          .cannot_fence = !worker.info->fences_steps,
          .ran_setup = step == job.CommitTask() && setup != nullptr &&
                       setup->worker->worker_id == worker.info->worker_id};
}

}  // namespace

Time StepDispatcher::LaunchSteps() {
  Time next_due = kNever;
  absl::btree_set<JobId>& waiting = cluster_.jobs_with_pending_step;
  absl::btree_set<std::string> runners_with_no_room;
  for (auto next = waiting.begin(); next != waiting.end();) {
    JobInProgress& job = *cluster_.FindJob(*next);
    const std::string& runner = job.settings().runner;
    if (const Time due = DueTime(job, *job.PendingStep()); due > cluster_.now) {
      next_due = std::min(next_due, due);
    } else if (!runners_with_no_room.contains(runner) && !OfferStep(job)) {
      runners_with_no_room.insert(runner);
    }
    if (!runners_with_no_room.empty() &&
        std::ranges::none_of(cluster_.workers.taking_steps(), HasRoomForStep)) {
      break;
    }
    next = waiting.upper_bound(job.id());
  }
  return next_due;
}

// Like a retry, a step waits for a worker with the least blame.
bool StepDispatcher::OfferStep(JobInProgress& job) {
  const auto& workers = cluster_.workers.taking_steps();
  const TaskId step = *job.PendingStep();
  const bool needs_fencing = job.HasStepToFence();
  const auto can_run = [&](const Worker& worker) {
    return worker.Runs(job) && (worker.info->fences_steps || !needs_fencing) &&
           (worker.accepting || step.type == TaskType::kJobCleanup);
  };
  const Blame least = LeastBlame(cluster_, job, step, can_run);

  bool any_room = false;
  Worker* best = nullptr;
  Drawbacks of_best;
  const size_t first = cursor_;
  for (size_t at = first; at < first + workers.size(); ++at) {
    Worker& worker = workers.At(at);
    if (!worker.Runs(job) || !HasRoomForStep(&worker)) continue;
    any_room = true;
    const Drawbacks drawbacks = DrawbacksOf(worker, job, step);
    if (!can_run(worker) || drawbacks.blame > least) continue;
    if (best != nullptr && drawbacks >= of_best) continue;
    best = &worker;
    of_best = drawbacks;
    cursor_ = at + 1;
    if (drawbacks == Drawbacks{.blame = least}) break;
  }
  if (best != nullptr)
    cluster_.Launch(job, step, *best, PlacementReason::kNoLocations);
  return any_room;
}

}  // namespace jobtracker
