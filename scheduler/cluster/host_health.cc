#include "scheduler/cluster/host_health.h"

#include <algorithm>

namespace jobtracker {
namespace {

// A host is suspect after this many jobs, each within the given time of the one
// before.
constexpr int kJobsToSuspectHost = 3;
constexpr Duration kSuspicionLasts = std::chrono::minutes(30);

}  // namespace

void HostHealth::NoteOutputMissingOn(const WorkerInfo& worker) {
  workers_without_output_.emplace(worker.worker_id, worker.host);
  bad_workers_.insert(worker.session);
}

void HostHealth::DecideWhatToAvoid(
    const WorkerRegistry& workers,
    absl::FunctionRef<bool(const Worker&)> is_capable) {
  // When tasks fail on most hosts, the fault is the job's.
  avoids_hosts_ =
      !bad_hosts_.empty() &&
      2 * std::ssize(bad_hosts_) <= workers.hosts_with_map_slots() &&
      std::ranges::any_of(workers.accepting(), [&](const Worker* worker) {
        return is_capable(*worker) && !bad_hosts_.contains(worker->host());
      });
  avoids_workers_ =
      !bad_workers_.empty() &&
      std::ranges::any_of(workers.accepting(), [&](const Worker* worker) {
        return is_capable(*worker) && !Avoids(worker->host()) &&
               !bad_workers_.contains(worker->session());
      });
}

std::vector<HostId> HostHealth::HostsThatFailedTooOften() const {
  std::vector<HostId> hosts;
  for (const auto& [host, failures] : failures_) {
    if (failures >= max_failures_) hosts.push_back(host);
  }
  return hosts;
}

void SuspectHosts::LearnFrom(const HostHealth& succeeded_job, Time now) {
  for (const HostId host : succeeded_job.HostsThatFailedTooOften()) {
    Suspicion& suspicion = suspects_[host];
    ++suspicion.jobs;
    suspicion.until = now + kSuspicionLasts;
  }
}

void SuspectHosts::Warn(HostHealth& new_job, Time now) {
  absl::erase_if(suspects_, [now](const auto& suspect) {
    return suspect.second.until < now;
  });
  for (const auto& [host, suspicion] : suspects_) {
    if (suspicion.jobs >= kJobsToSuspectHost) new_job.NoteBadHost(host);
  }
}

}  // namespace jobtracker
