#include "scheduler/events/heartbeat.h"

#include <algorithm>
#include <utility>

#include "scheduler/cluster/prefetch.h"
#include "scheduler/resources/resource_kind.h"

namespace jobtracker {
namespace {

template <typename Items>
auto FindById(Items&& sorted, const AttemptId& id) {
  const auto found = std::ranges::lower_bound(
      sorted, id, {}, [](const auto& item) { return item.id; });
  return found != sorted.end() && found->id == id ? &*found : nullptr;
}

// Launches are not stored, so after a restart the workers know of attempts that
// the tracker does not. Those that the job can still use become its own.
bool CanAdopt(const Cluster& cluster, const JobInProgress& job,
              const AttemptId& id) {
  const int epoch = job.EpochOf(id);
  return epoch >= job.lifecycle().run_epoch && epoch < cluster.epoch() &&
         job.Needs(id.task) && job.FindAttempt(id) == nullptr;
}

// What an attempt holds that the scheduler does not take over. Its job may be
// gone, so this goes by its worker's report.
Resources HeldByOrphan(const AttemptReport& report) {
  const StageKind kind = *StageKindOf(report.id.task);
  Resources held = report.resources;
  held[SlotOf(kind)] = IsStep(kind) ? 1 : report.slots;
  const bool is_at_work = report.state == AttemptState::kRunning ||
                          report.state == AttemptState::kStopping;
  return is_at_work ? held : HeldDuringCommit(held, report.resources);
}

void ApplyUnknown(Cluster& cluster, Worker& worker, AttemptReport& report) {
  ScheduledJob* job = cluster.FindScheduledJob(report.id.task.job);
  if (job != nullptr && CanAdopt(cluster, job->job(), report.id)) {
    const HeldAttempt& held =
        cluster.Adopt(*job, report.id, worker, cluster.now() - report.elapsed,
                      report.memory_limit);
    if (report.is_ahead) worker.NoteAhead(held);
    // If its worker reports late, others may have filled the job's limit.
    if (!IsFinal(report.state) && held.stage->stage().headroom() < 0) {
      cluster.End(worker, held,
                  {AttemptState::kKilled, "its job was at its running limit"});
    }
    ApplyReport(cluster, worker, held, report);
  } else if (!IsFinal(report.state)) {
    worker.Hold({.id = report.id,
                 .resources = HeldByOrphan(report),
                 .reported = report.state,
                 .is_ahead = report.is_ahead});
  }
}

// Each result waits for the batch that was open when it was first reported.
void AwaitStorageOfResults(Cluster& cluster, Worker& worker,
                           const std::vector<AttemptReport>& reports) {
  std::vector<PendingAck> acks;
  for (const AttemptReport& report : reports) {
    if (!IsFinal(report.state)) continue;
    const PendingAck* earlier = FindById(worker.pending_acks(), report.id);
    acks.push_back({report.id, earlier != nullptr
                                   ? earlier->batch
                                   : cluster.changes().AwaitOpenBatch()});
  }
  worker.SetPendingAcks(std::move(acks));
  if (worker.is_backlogged()) {
    cluster.changes().AwaitOpenBatchForWorker(worker.session());
  }
}

// `reports` are in order of ID.
void ApplyReports(Cluster& cluster, Worker& worker,
                  std::vector<AttemptReport>& reports) {
  std::vector<bool> known(reports.size());
  for (const HeldAttempt& held : worker.attempts()) {
    if (AttemptReport* report = FindById(reports, held.id)) {
      known[report - reports.data()] = true;
      ApplyReport(cluster, worker, held, *report);
    } else if (!held.is_orphan() && held.reported) {
      cluster.End(worker, held,
                  {AttemptState::kKilled, "its worker no longer has it"});
    }
  }
  for (size_t i = 0; i < reports.size(); ++i) {
    if (known[i] || FindById(worker.pending_acks(), reports[i].id)) continue;
    ApplyUnknown(cluster, worker, reports[i]);
  }
  AwaitStorageOfResults(cluster, worker, reports);

  const auto is_gone = [&reports](const AttemptId& id) {
    const AttemptReport* report = FindById(reports, id);
    return report == nullptr || IsFinal(report->state);
  };
  worker.DropOrphans(is_gone);
  const Resources excess = worker.excess();
  if (excess.empty()) return;
  // The worker may have obeyed an earlier leader since it last heard from this
  // one. The launches that it has not yet heard of, and would start at once
  // without having room, are taken back.
  for (const HeldAttempt& held : worker.attempts()) {
    if (held.is_orphan() || held.reported || held.is_ahead ||
        !held.resources.Overlaps(excess))
      continue;
    cluster.End(worker, held, {AttemptState::kKilled, "its slots were taken"});
  }
  worker.DropOrphans(is_gone);
}

}  // namespace

void Reconcile(Cluster& cluster, const Worker& worker, Heartbeat heartbeat) {
  PrefetchAttempts(worker);
  // Each attempt that is launched on the worker will copy a shared_ptr to this.
  __builtin_prefetch(&worker.info());
  std::vector<AttemptReport>& reports = heartbeat.reports;
  std::ranges::sort(reports, {}, &AttemptReport::id);
  const auto repeats = std::ranges::unique(reports, {}, &AttemptReport::id);
  reports.erase(repeats.begin(), repeats.end());

  WorkerRegistry& workers = cluster.workers();
  workers.NoteHeard(worker, cluster.now());
  workers.Change(worker, [&](Worker& changed) {
    changed.OnHeartbeat(heartbeat.sequence, std::move(heartbeat.health));
    ApplyReports(cluster, changed, reports);
  });
  workers.Notify(worker);
}

}  // namespace jobtracker
