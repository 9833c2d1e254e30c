#include "scheduler/events/shared_output.h"

#include <vector>

#include "absl/container/btree_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "scheduler/events/excuses.h"

namespace jobtracker {
namespace {

using HostByWorkerId = absl::btree_map<std::string, std::string>;

HostByWorkerId WorkersThatSawOutput(const ScheduledJob& job) {
  const HostByWorkerId& missed = job.health().workers_without_output();
  HostByWorkerId workers;
  for (const Attempt& attempt : job.job().attempts().all()) {
    const bool made_it = StageKindOf(attempt.id.task) == StageKind::kSetup &&
                         attempt.has_output();
    if ((made_it || attempt.granted || attempt.saw_output) &&
        attempt.run == job.job().lifecycle().run &&
        !missed.contains(attempt.worker->worker_id)) {
      workers.emplace(attempt.worker->worker_id, attempt.worker->host);
    }
  }
  return workers;
}

std::string NameHosts(const HostByWorkerId& workers) {
  constexpr size_t kMostNamed = 5;
  std::vector<std::string> hosts;
  for (const auto& [id, host] : workers) {
    hosts.push_back(hosts.size() == kMostNamed ? "others" : host);
    if (hosts.size() > kMostNamed) break;
  }
  return absl::StrJoin(hosts, ", ");
}

std::string DescribeDisagreement(const ScheduledJob& job) {
  const HostByWorkerId seeing = WorkersThatSawOutput(job);
  return absl::StrCat("the output is not there for the worker on ",
                      NameHosts(job.health().workers_without_output()),
                      seeing.empty() ? "" : ", though it was for the one on ",
                      NameHosts(seeing));
}

}  // namespace

void OnOutputMissing(Cluster& cluster, const Worker& worker,
                     const HeldAttempt& held, const std::string& why) {
  ScheduledJob& job = held.stage->owner();
  job.health().NoteOutputMissingOn(worker.info());

  int balance = 0;
  for (const Worker& any : cluster.workers().all()) {
    if (!any.QualifiesFor(held.stage->demand())) continue;
    const bool lacks =
        job.health().workers_without_output().contains(any.info().worker_id);
    balance += lacks ? -1 : 1;
  }
  if (balance > 0 && Excuse(cluster, worker, held, why)) return;
  cluster.End(
      worker, held,
      {.state = AttemptState::kFailed,
       .message = why,
       .job_failure = absl::StrCat(DescribeDisagreement(job), ": ", why)});
}

bool ConfirmOutputIsShared(Cluster& cluster, const Worker& worker,
                           const HeldAttempt& held) {
  ScheduledJob& job = held.stage->owner();
  const HostByWorkerId& missed = job.health().workers_without_output();
  cluster.Change(job, [&held](JobInProgress& changed) {
    changed.NoteSawOutput(*held.attempt);
  });
  if (missed.empty() || WorkersThatSawOutput(job).size() > missed.size()) {
    return true;
  }
  const std::string why = absl::StrCat(
      DescribeDisagreement(job), "; do all workers share the output's disk?");
  if (!Excuse(cluster, worker, held, why)) {
    cluster.End(
        worker, held,
        {.state = AttemptState::kFailed, .message = why, .job_failure = why});
  }
  return false;
}

}  // namespace jobtracker
