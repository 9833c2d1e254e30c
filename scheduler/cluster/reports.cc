#include "scheduler/cluster/reports.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/text.h"
#include "scheduler/cluster/blame.h"
#include "scheduler/cluster/cluster.h"
#include "scheduler/job/shared_output.h"
#include "scheduler/sharing/reduce_dispatcher.h"

namespace jobtracker {
namespace {

// A timed-out attempt stays live this much longer, so that its worker can say
// what it was doing.
constexpr Duration kTimeForLastWords = std::chrono::seconds(10);

template <typename Items>
auto FindById(Items& sorted, const AttemptId& id) {
  const auto found = std::ranges::lower_bound(
      sorted, id, {}, [](const auto& item) { return item.id; });
  return found != sorted.end() && found->id == id ? &*found : nullptr;
}

void Fail(Cluster& cluster, Worker& worker, HeldAttempt& held,
          std::string message) {
  JobInProgress& job = *held.job;
  JobScheduling& notes = job.scheduling();
  if (held.id.task.type == TaskType::kMap &&
      ++notes.failures_on_host[worker.host] >=
          job.settings().max_failures_per_host) {
    notes.bad_hosts.insert(worker.host);
  }
  cluster.End(worker, held, AttemptState::kFailed, std::move(message));
}

// A step that has committed the job has succeeded, however its clean-up goes.
bool ShowsJobCommitted(const HeldAttempt& held, const AttemptReport& report) {
  const JobInProgress& job = *held.job;
  return report.job_committed && held.attempt->granted &&
         (held.id.task == job.CommitTask() ||
          (held.id.task == job.AbortTask() && job.CommitWasTried()));
}

void EndAsCommitted(Cluster& cluster, Worker& worker, HeldAttempt& held,
                    std::string message) {
  if (held.id.task == held.job->AbortTask()) held.job->AcceptCommit();
  cluster.End(worker, held, AttemptState::kSucceeded, std::move(message));
}

// Returns whether the attempt has timed out, now or before.
bool ApplyTimeout(Cluster& cluster, Worker& worker, HeldAttempt& held,
                  const AttemptReport& report) {
  const Duration timeout = held.job->settings().task_timeout;
  const bool working = report.state == AttemptState::kRunning ||
                       report.state == AttemptState::kCommitting;
  held.timed_out |=
      working && timeout > Duration::zero() && report.idle >= timeout;
  if (!held.timed_out) return false;
  if (ShowsJobCommitted(held, report)) {
    EndAsCommitted(cluster, worker, held,
                   "the output is committed, but the clean-up timed out");
    return true;
  }
  const bool may_still_act = held.job->MustBeSeenToEnd(*held.attempt) &&
                             report.state != AttemptState::kStopping;
  if (IsFinal(report.state) ||
      (report.idle >= timeout + kTimeForLastWords && !may_still_act)) {
    Fail(cluster, worker, held,
         absl::StrCat("timed out after ", FormatDuration(timeout),
                      " without progress (mapreduce.task.timeout); ",
                      report.message));
  }
  return true;
}

void ApplyCommitPending(Cluster& cluster, Worker& worker, HeldAttempt& held,
                        const AttemptReport& report) {
  JobInProgress& job = *held.job;
  Attempt& attempt = *held.attempt;
  if (!attempt.granted) {
    // Once a commit has begun, the output may rightly look different. For a job
    // with no UUID, an earlier release may have begun one unrecorded.
    const bool must_see_output =
        held.id.task == job.CommitTask() && !job.CommitWasTried() &&
        !job.CommitIsUnderWay() && !job.settings().uuid.empty();
    if (must_see_output && report.output_missing) {
      OnOutputMissing(cluster, worker, held, report.message);
      return;
    }
    if (must_see_output && !ConfirmOutputIsShared(cluster, worker, held))
      return;
    attempt.state = AttemptState::kCommitPending;
    if (job.TryGrantCommit(attempt)) {
      held.grant_batch = cluster.open_batch;
      cluster.gated_workers.emplace_back(cluster.open_batch,
                                         worker.info->session);
    }
  }
  cluster.Settle(job);
}

void ApplySuccess(Cluster& cluster, Worker& worker, HeldAttempt& held,
                  AttemptReport& report) {
  JobInProgress& job = *held.job;
  if (job.settings().has_output && held.id.task.type == job.last_phase() &&
      !held.attempt->granted) {
    Fail(cluster, worker, held,
         "the worker reported success without a grant to commit");
    return;
  }
  cluster.FinishWork(worker, held);
  // A map that ran again for its output is counted once.
  if (job.FindTask(held.id.task)
          ->FindAttempt(std::mem_fn(&Attempt::output_lost)) == nullptr) {
    job.AddCounters(report.counters);
  }
  cluster.End(worker, held, AttemptState::kSucceeded,
              std::move(report.message));
}

void ApplyFailure(Cluster& cluster, Worker& worker, HeldAttempt& held,
                  AttemptReport& report) {
  if (report.output_missing && IsMapOrReduce(held.id.task.type)) {
    OnOutputMissing(cluster, worker, held, report.message);
  } else if (report.failure_is_permanent || !report.worker_at_fault ||
             !Excuse(cluster, worker, held, report.message)) {
    held.attempt->failure_is_permanent = report.failure_is_permanent;
    Fail(cluster, worker, held, std::move(report.message));
  }
}

void Apply(Cluster& cluster, Worker& worker, HeldAttempt& held,
           AttemptReport& report) {
  held.reported = report.state;
  // The worker has freed its slots, and an earlier leader may have filled them.
  if (report.state == AttemptState::kCommitPending ||
      report.state == AttemptState::kCommitting ||
      (report.state == AttemptState::kStopping && report.slots == 0)) {
    cluster.FinishWork(worker, held);
    if (held.job != nullptr) cluster.Settle(*held.job);
  }
  if (held.attempt == nullptr) return;
  if (IsFinal(report.state) && ShowsJobCommitted(held, report)) {
    EndAsCommitted(cluster, worker, held, std::move(report.message));
    return;
  }
  if (ApplyTimeout(cluster, worker, held, report)) return;
  switch (report.state) {
    case AttemptState::kRunning:
      held.attempt->progress = report.progress;
      held.attempt->message = std::move(report.message);
      // It would hold up the worker's exit, perhaps for maps that no one is
      // left to run.
      if (worker.draining && IsWaitingForMaps(*held.job, *held.attempt)) {
        cluster.End(worker, held, AttemptState::kKilled,
                    "its worker is stopping");
      }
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
      cluster.End(worker, held, AttemptState::kKilled,
                  std::move(report.message));
      break;
  }
}

// Launches are not stored, so after a restart the workers know of attempts that
// the tracker does not. Those that the job can still use become its own.
bool CanAdopt(const Cluster& cluster, const JobInProgress& job,
              const AttemptId& id) {
  const int epoch = job.EpochOf(id);
  return epoch >= job.progress().run_epoch && epoch < cluster.epoch &&
         job.Needs(id.task) && job.FindAttempt(id) == nullptr;
}

void ApplyUnknown(Cluster& cluster, Worker& worker, AttemptReport& report) {
  JobInProgress* job = cluster.FindJob(report.id.task.job);
  if (job != nullptr && CanAdopt(cluster, *job, report.id)) {
    Attempt& attempt = job->StartAttempt(
        {.id = report.id,
         .worker = worker.info,
         .start = cluster.now - report.elapsed,
         .locality = cluster.LocalityOf(*job, *job->FindTask(report.id.task),
                                        worker.host),
         .reason = PlacementReason::kAdopted});
    Apply(cluster, worker, cluster.Hold(*job, attempt, worker), report);
    cluster.Settle(*job);
  } else if (!IsFinal(report.state)) {
    const bool has_process = report.state == AttemptState::kRunning ||
                             report.state == AttemptState::kStopping;

    HeldAttempt held = {.id = report.id, .reported = report.state};
    (report.id.task.type == TaskType::kReduce ? held.reduce_slots
                                              : held.slots) =
        has_process ? report.slots : 0;
    worker.Count(held, 1);
    worker.attempts.push_back(held);
  }
}

// What the tracker has no use for stays on the books while the worker has it.
void DropWhatIsGone(Worker& worker, const std::vector<AttemptReport>& reports) {
  std::erase_if(worker.attempts, [&](const HeldAttempt& held) {
    const AttemptReport* report = FindById(reports, held.id);
    const bool gone = held.attempt == nullptr &&
                      (report == nullptr || IsFinal(report->state));
    if (gone) worker.Count(held, -1);
    return gone;
  });
}

Orders::Commit GrantFor(const Cluster& cluster, const JobInProgress& job,
                        const AttemptId& id) {
  return {.id = id,
          .revoked = IsMapOrReduce(id.task.type) ? job.RevokedGrants(id.task)
                                                 : job.UnsuccessfulSteps(),
          .job_commit_was_tried = job.CommitWasTried(),
          .lease = job.settings().own_committer ? cluster.config.worker_expiry
                                                : Duration::zero()};
}

}  // namespace

void ApplyReports(Cluster& cluster, Worker& worker,
                  std::vector<AttemptReport> reports) {
  std::ranges::sort(reports, {}, &AttemptReport::id);
  const auto repeats = std::ranges::unique(reports, {}, &AttemptReport::id);
  reports.erase(repeats.begin(), repeats.end());

  std::vector<bool> known(reports.size());
  for (HeldAttempt& held : worker.attempts) {
    if (AttemptReport* report = FindById(reports, held.id)) {
      known[report - reports.data()] = true;
      Apply(cluster, worker, held, *report);
    } else if (held.attempt != nullptr && held.reported) {
      cluster.End(worker, held, AttemptState::kKilled,
                  "its worker no longer has it");
    }
  }

  std::vector<Receipt> receipts;
  for (size_t i = 0; i < reports.size(); ++i) {
    const Receipt* earlier = FindById(worker.receipts, reports[i].id);
    if (!known[i] && earlier == nullptr) {
      ApplyUnknown(cluster, worker, reports[i]);
    }
    if (!IsFinal(reports[i].state)) continue;
    receipts.push_back(earlier != nullptr
                           ? *earlier
                           : Receipt{reports[i].id, cluster.AwaitOpenBatch()});
  }
  worker.receipts = std::move(receipts);
  if (worker.is_backlogged()) {
    cluster.gated_workers.emplace_back(cluster.AwaitOpenBatch(),
                                       worker.info->session);
  }

  DropWhatIsGone(worker, reports);
  // The worker has obeyed an earlier leader since it last heard from this one.
  if (worker.used_slots > worker.info->map_slots ||
      worker.used_reduce_slots > worker.info->reduce_slots) {
    for (HeldAttempt& held : worker.attempts) {
      if (held.attempt == nullptr || held.reported) continue;
      cluster.End(worker, held, AttemptState::kKilled, "its slots were taken");
    }
    DropWhatIsGone(worker, reports);
  }
}

Orders OrdersFor(const Cluster& cluster, const Worker& worker) {
  Orders orders;
  for (const HeldAttempt& held : worker.attempts) {
    if (held.attempt == nullptr || held.timed_out ||
        (held.attempt->granted && !held.job->Needs(held.id.task))) {
      if (held.reported != AttemptState::kStopping) {
        orders.kills.push_back(held.id);
      }
    } else if (!held.reported) {
      orders.launches.push_back({held.id, held.job});
    } else if (held.reported == AttemptState::kCommitPending &&
               held.attempt->granted && cluster.IsStored(held.grant_batch)) {
      orders.commits.push_back(GrantFor(cluster, *held.job, held.id));
    }
  }
  for (const Receipt& receipt : worker.receipts) {
    if (cluster.IsStored(receipt.batch)) {
      orders.acknowledged.push_back(receipt.id);
    }
  }
  orders.urgent = !orders.launches.empty() || !orders.kills.empty() ||
                  !orders.commits.empty() || worker.owes_sign_of_life ||
                  (worker.is_backlogged() && !orders.acknowledged.empty());
  return orders;
}

}  // namespace jobtracker
