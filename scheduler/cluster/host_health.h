#ifndef SCHEDULER_CLUSTER_HOST_HEALTH_H_
#define SCHEDULER_CLUSTER_HOST_HEALTH_H_

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/btree_set.h"
#include "absl/functional/function_ref.h"
#include "base/time.h"
#include "scheduler/types.h"
#include "scheduler/workers/worker.h"
#include "scheduler/workers/worker_registry.h"

namespace jobtracker {

// What one job has learnt about the hosts and workers that let it down. None of
// it is stored.
class HostHealth {
 public:
  // A host is bad once this many of the job's maps have failed there.
  explicit HostHealth(int max_failures) : max_failures_(max_failures) {}

  void NoteFailedMap(HostId host) {
    if (++failures_[host] >= max_failures_) bad_hosts_.insert(host);
  }
  void NoteBadHost(HostId host) { bad_hosts_.insert(host); }
  // Reduces cannot get its map output.
  void NoteBadWorker(SessionId session) { bad_workers_.insert(session); }
  // It does not find the job's output directory. That makes it bad too.
  void NoteOutputMissingOn(const WorkerInfo& worker);

  // Decides whether the job's maps can afford to avoid the bad hosts and the
  // bad workers. `is_capable` says whether a worker could run them.
  void DecideWhatToAvoid(const WorkerRegistry& workers,
                         absl::FunctionRef<bool(const Worker&)> is_capable);
  // As last decided.
  bool Avoids(HostId host) const {
    return avoids_hosts_ && bad_hosts_.contains(host);
  }
  bool Avoids(const Worker& worker) const {
    return Avoids(worker.host()) ||
           (avoids_workers_ && bad_workers_.contains(worker.session()));
  }

  const absl::btree_set<HostId>& bad_hosts() const { return bad_hosts_; }
  const absl::btree_set<SessionId>& bad_workers() const { return bad_workers_; }
  // The bad hosts that are so because of this job's own failures.
  std::vector<HostId> HostsThatFailedTooOften() const;
  // Their hosts, by worker ID.
  const absl::btree_map<std::string, std::string>& workers_without_output()
      const {
    return workers_without_output_;
  }
  // Changes whenever a host or a worker becomes bad.
  int64_t version() const {
    return std::ssize(bad_hosts_) + std::ssize(bad_workers_);
  }

 private:
  const int max_failures_;
  bool avoids_hosts_ = false;
  bool avoids_workers_ = false;
  absl::btree_set<HostId> bad_hosts_;
  absl::btree_set<SessionId> bad_workers_;
  absl::btree_map<HostId, int> failures_;
  absl::btree_map<std::string, std::string> workers_without_output_;
};

// Hosts on which several jobs have lately failed and then succeeded elsewhere.
// New jobs take them for bad from the start.
class SuspectHosts {
 public:
  void LearnFrom(const HostHealth& succeeded_job, Time now);
  void Warn(HostHealth& new_job, Time now);

 private:
  struct Suspicion {
    int jobs = 0;
    Time until;
  };

  absl::btree_map<HostId, Suspicion> suspects_;
};

}  // namespace jobtracker

#endif  // SCHEDULER_CLUSTER_HOST_HEALTH_H_
