#include "scheduler/events/attempt_report.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "base/text.h"
#include "scheduler/events/excuses.h"
#include "scheduler/events/out_of_memory.h"
#include "scheduler/events/shared_output.h"

namespace jobtracker {
namespace {

// A timed-out attempt stays live this much longer, so that its worker can say
// what it was doing.
constexpr Duration kGraceAfterTimeout = std::chrono::seconds(10);

void Fail(Cluster& cluster, const Worker& worker, const HeldAttempt& held,
          std::string message, bool is_permanent = false) {
  if (held.stage->stage().reads_splits()) {
    held.stage->owner().health().NoteFailedMap(worker.host());
  }
  AttemptEnd end = {.state = AttemptState::kFailed,
                    .message = std::move(message),
                    .failure_is_permanent = is_permanent};
  if (is_permanent && !IsStep(held.stage->kind())) {
    end.job_failure = absl::StrCat(ToString(held.id.task), " failed on ",
                                   worker.info().host, ": ", end.message);
  }
  cluster.End(worker, held, std::move(end));
}

// A step that has committed the job has succeeded, however its clean-up goes.
bool ShowsJobCommitted(const HeldAttempt& held, const AttemptReport& report) {
  const StageKind kind = held.stage->kind();
  return report.job_committed && held.attempt->granted &&
         (kind == StageKind::kCommit ||
          (kind == StageKind::kAbort && held.stage->job().CommitWasTried()));
}

void EndAsCommitted(Cluster& cluster, const Worker& worker,
                    const HeldAttempt& held, std::string message) {
  cluster.End(worker, held,
              {.state = AttemptState::kSucceeded,
               .message = std::move(message),
               .found_job_committed = held.stage->kind() == StageKind::kAbort});
}

// Returns whether the attempt has timed out, now or before.
bool ApplyTimeout(Cluster& cluster, Worker& worker, const HeldAttempt& held,
                  const AttemptReport& report) {
  const JobInProgress& job = held.stage->job();
  const Duration timeout = job.settings().task_timeout;
  const bool working = report.state == AttemptState::kRunning ||
                       report.state == AttemptState::kCommitting;
  if (working && timeout > Duration::zero() && report.idle >= timeout) {
    worker.NoteTimedOut(held);
  }
  if (!held.timed_out) return false;
  if (ShowsJobCommitted(held, report)) {
    EndAsCommitted(cluster, worker, held,
                   "the output is committed, but the clean-up timed out");
    return true;
  }
  const bool may_still_act =
      job.HoldsLease(*held.attempt) && report.state != AttemptState::kStopping;
  if (IsFinal(report.state) ||
      (report.idle >= timeout + kGraceAfterTimeout && !may_still_act)) {
    Fail(cluster, worker, held,
         absl::StrCat(
             "timed out after ", FormatDuration(timeout),
             " without progress (--timeout, or mapreduce.task.timeout); ",
             report.message));
  }
  return true;
}

void ApplyRunning(Cluster& cluster, const Worker& worker,
                  const HeldAttempt& held, AttemptReport& report) {
  cluster.NoteProgress(worker, held, report.progress, std::move(report.message),
                       report.read);
  // It would hold up the worker's exit, perhaps for maps that no one is left to
  // run.
  if (worker.health().draining &&
      IsWaitingForInput(held.stage->job(), *held.attempt)) {
    cluster.End(worker, held,
                {AttemptState::kKilled, "its worker is stopping"});
  }
}

// Once the job's commit has begun, the output may rightly look different. For a
// job with no UUID, an earlier release may have begun one unrecorded.
bool MustFindOutput(const ScheduledStage& stage) {
  const JobInProgress& job = stage.job();
  return stage.kind() == StageKind::kCommit && !job.CommitWasTried() &&
         !job.settings().uuid.empty() &&
         stage.task(0).FindAttempt([](const Attempt& attempt) {
           return attempt.is_live() && MayHaveBegun(attempt);
         }) == nullptr;
}

void ApplyCommitPending(Cluster& cluster, Worker& worker,
                        const HeldAttempt& held, const AttemptReport& report) {
  if (held.attempt->granted) return;
  if (MustFindOutput(*held.stage)) {
    if (report.output_missing) {
      OnOutputMissing(cluster, worker, held, report.message);
      return;
    }
    if (!ConfirmOutputIsShared(cluster, worker, held)) return;
  }
  cluster.Change(held.stage->owner(), [&](JobInProgress& job) {
    if (!job.TryGrantCommit(*held.attempt)) return;
    worker.NoteGranted(
        held, cluster.changes().AwaitOpenBatchForWorker(worker.session()));
  });
}

void ApplySuccess(Cluster& cluster, Worker& worker, const HeldAttempt& held,
                  AttemptReport& report) {
  const JobInProgress& job = held.stage->job();
  // One that has handed its plan over has ended by then.
  if (held.stage->kind() == StageKind::kPlan) {
    Fail(cluster, worker, held, "the worker reported success without a plan");
    return;
  }
  if (job.settings().has_output &&
      &held.stage->stage() == &job.output_stage() && !held.attempt->granted) {
    Fail(cluster, worker, held,
         "the worker reported success without a grant to commit");
    return;
  }
  cluster.FinishWork(worker, held, report.read, report.resources);
  cluster.End(worker, held,
              {.state = AttemptState::kSucceeded,
               .message = std::move(report.message),
               .counters = &report.counters});
}

void ApplyFailure(Cluster& cluster, const Worker& worker,
                  const HeldAttempt& held, AttemptReport& report) {
  if (report.output_missing && !IsStep(held.stage->kind())) {
    OnOutputMissing(cluster, worker, held, report.message);
  } else if (report.out_of_memory) {
    OnOutOfMemory(cluster, worker, held, std::move(report.message));
  } else if (report.failure_is_permanent || !report.worker_at_fault ||
             !Excuse(cluster, worker, held, report.message)) {
    Fail(cluster, worker, held, std::move(report.message),
         report.failure_is_permanent);
  }
}

}  // namespace

void ApplyReport(Cluster& cluster, Worker& worker, const HeldAttempt& held,
                 AttemptReport& report) {
  worker.NoteReported(held, report.state);
  if (held.is_ahead) cluster.CorrectStart(held, report.elapsed);
  // The worker has freed its slots, and an earlier leader may have filled them.
  if (report.state == AttemptState::kCommitPending ||
      report.state == AttemptState::kCommitting ||
      (report.state == AttemptState::kStopping && report.slots == 0)) {
    cluster.FinishWork(worker, held, report.read, report.resources);
  }
  if (held.is_orphan()) return;
  cluster.NoteUsage(held, report.usage);
  if (IsFinal(report.state) && ShowsJobCommitted(held, report)) {
    EndAsCommitted(cluster, worker, held, std::move(report.message));
    return;
  }
  if (ApplyTimeout(cluster, worker, held, report)) return;

  switch (report.state) {
    case AttemptState::kRunning:
      ApplyRunning(cluster, worker, held, report);
      break;
    case AttemptState::kCommitPending:
      ApplyCommitPending(cluster, worker, held, report);
      break;
    case AttemptState::kCommitting:
    case AttemptState::kStopping:
      break;
    case AttemptState::kSucceeded:
      ApplySuccess(cluster, worker, held, report);
      break;
    case AttemptState::kFailed:
      ApplyFailure(cluster, worker, held, report);
      break;
    case AttemptState::kKilled:
      cluster.End(worker, held,
                  {AttemptState::kKilled, std::move(report.message)});
      break;
  }
}

}  // namespace jobtracker
