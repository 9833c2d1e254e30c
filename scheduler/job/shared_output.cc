#include "scheduler/job/shared_output.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "scheduler/cluster/blame.h"

namespace jobtracker {
namespace {

// Hosts by worker ID.
using Witnesses = absl::btree_map<std::string, std::string>;

Witnesses WorkersThatSawOutput(const JobInProgress& job) {
  Witnesses workers;
  for (const Attempt& attempt : job.attempts()) {
    const TaskId& task = attempt.id.task;
    const bool saw = attempt.granted ||
                     (task == job.SetupTask() && attempt.has_output()) ||
                     attempt.saw_output;
    if (saw && attempt.run == job.progress().run &&
        !job.scheduling().workers_without_output.contains(
            attempt.worker->worker_id))
      workers.emplace(attempt.worker->worker_id, attempt.worker->host);
  }
  return workers;
}

std::string NameHosts(const Witnesses& workers) {
  constexpr size_t kMostNamed = 5;
  std::vector<std::string> hosts;
  for (const auto& [id, host] : workers) {
    hosts.push_back(hosts.size() == kMostNamed ? "others" : host);
    if (hosts.size() > kMostNamed) break;
  }
  return absl::StrJoin(hosts, ", ");
}

std::string DescribeDisagreement(const JobInProgress& job) {
  const Witnesses seeing = WorkersThatSawOutput(job);
  return absl::StrCat("the output is not there for the worker on ",
                      NameHosts(job.scheduling().workers_without_output),
                      seeing.empty() ? "" : ", though it was for the one on ",
                      NameHosts(seeing));
}

}  // namespace

void OnOutputMissing(Cluster& cluster, Worker& worker, HeldAttempt& held,
                     const std::string& why) {
  JobInProgress& job = *held.job;
  JobScheduling& notes = job.scheduling();
  notes.workers_without_output.emplace(worker.info->worker_id,
                                       worker.info->host);
  notes.bad_workers.insert(worker.info->session);

  int balance = 0;
  for (const Worker& any : cluster.workers.all()) {
    if (!any.Runs(job)) continue;
    const bool lacks =
        notes.workers_without_output.contains(any.info->worker_id);
    balance += lacks ? -1 : 1;
  }
  if (balance > 0 && Excuse(cluster, worker, held, why)) return;
  job.GiveUp(held.id.task, absl::StrCat(DescribeDisagreement(job), ": ", why));
  cluster.End(worker, held, AttemptState::kFailed, why);
}

bool ConfirmOutputIsShared(Cluster& cluster, Worker& worker,
                           HeldAttempt& held) {
  JobInProgress& job = *held.job;
  const Witnesses& missing = job.scheduling().workers_without_output;
  held.attempt->saw_output = true;
  if (missing.empty() || WorkersThatSawOutput(job).size() > missing.size())
    return true;
  const std::string why = absl::StrCat(
      DescribeDisagreement(job), "; do all workers share the output's disk?");
  if (!Excuse(cluster, worker, held, why)) {
    job.GiveUp(held.id.task, why);
    cluster.End(worker, held, AttemptState::kFailed, why);
  }
  return false;
}

}  // namespace jobtracker
