#ifndef SCHEDULER_CLUSTER_WORKER_REGISTRY_H_
#define SCHEDULER_CLUSTER_WORKER_REGISTRY_H_

#include <algorithm>
#include <cstdint>
#include <deque>
#include <list>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "base/time.h"
#include "scheduler/cluster/dense_set.h"
#include "scheduler/cluster/topology.h"
#include "scheduler/job/job_in_progress.h"
#include "scheduler/types.h"

namespace jobtracker {

// An attempt that is, or may be, on a worker.
struct HeldAttempt {
  AttemptId id;
  // Both are null once the tracker has no use for it. It then keeps its slots
  // until the worker says that it is gone.
  JobInProgress* job = nullptr;
  Attempt* attempt = nullptr;
  int slots = 0;
  int reduce_slots = 0;
  // What the worker last said of it; nothing until it has the launch.
  std::optional<AttemptState> reported;
  // Until this round ends, the attempt can still be moved.
  int64_t round = -1;
  // The batch that stores its commit grant.
  Batch grant_batch = 0;
  bool timed_out = false;
};

// A result that the worker may forget once `batch` is stored.
struct Receipt {
  AttemptId id;
  Batch batch = 0;
};

struct Worker {
  // With this many attempts waiting for the store, for a commit grant or to be
  // forgotten, it gets no more work. That bounds what piles up in an outage.
  static constexpr size_t kMaxBacklog = 256;

  std::shared_ptr<const WorkerInfo> info;
  HostId host = kNoHost;
  std::vector<HeldAttempt> attempts;
  std::vector<Receipt> receipts;  // By ID.
  int used_slots = 0;
  int used_reduce_slots = 0;

  int64_t sequence = 0;
  Time last_heard;
  // It has sent a heartbeat, and its connection has not broken since.
  bool reachable = false;
  bool draining = false;
  // What it says keeps it from running tasks. Empty if nothing does.
  std::string problem;
  // In spite of its problem, it can run a job's commit or abort.
  bool can_end_jobs = false;
  // Its waiting heartbeat is to be answered now, so that it sends another.
  bool owes_sign_of_life = false;
  // It was known before a restart and has not reported since.
  bool awaited = false;
  // Its free slots are kept for this job until a map of the job fits.
  JobInProgress* reserved_for = nullptr;
  // The last round that gave it an attempt.
  int64_t launch_round = -1;

  // Derived from the above by WorkerRegistry::Refresh.
  bool accepting = false;
  int offered_slots = 0;
  RackId rack = kNoRack;
  int accepting_position = kNotInSet;
  int steps_position = kNotInSet;
  int free_position = kNotInSet;
  int reduce_position = kNotInSet;
  int rack_position = kNotInSet;
  int news_position = kNotInSet;
  int reserved_position = kNotInSet;

  int unused_slots() const { return std::max(0, info->map_slots - used_slots); }
  // Counts an attempt's slots as used, or with a `sign` of -1 as free.
  void Count(const HeldAttempt& held, int sign) {
    used_slots += sign * held.slots;
    used_reduce_slots += sign * held.reduce_slots;
  }
  bool is_backlogged() const {
    return receipts.size() + attempts.size() >=
           kMaxBacklog + info->map_slots + info->reduce_slots;
  }
  bool Runs(const JobInProgress& job) const {
    return std::ranges::count(info->runners, job.settings().runner) > 0;
  }
  // Whether a map of the job would fit if the worker were empty.
  bool CouldRun(const JobInProgress& job) const {
    return info->map_slots >= job.settings().slots_per_map && Runs(job);
  }
  bool CouldReduce(const JobInProgress& job) const {
    return info->reduce_slots > 0 && Runs(job);
  }
};

struct Host {
  HostId id = kNoHost;
  std::vector<Worker*> workers;

  // The name under which it is stored as drained; empty if it is not.
  std::string drained_as;

  int freed_position = kNotInSet;
};

struct Rack {
  RackId id = kNoRack;
  DenseSet<Worker, &Worker::rack_position> free_workers;
  int free_position = kNotInSet;
};

// The workers, by host, by rack, and by whether they have room.
class WorkerRegistry {
 public:
  explicit WorkerRegistry(const Topology& topology) : topology_(topology) {}

  Worker& Add(std::shared_ptr<const WorkerInfo> info, HostId host, Time now);
  void Remove(Worker& worker);
  // Null if there is none.
  Worker* Find(SessionId session) const;
  Worker* FindById(const std::string& worker_id) const;

  void NoteHeard(Worker& worker, Time now);
  // Brings the indexes up to date. Call after changing a worker or its host.
  void Refresh(Worker& worker);

  // The longest silent first.
  std::list<Worker>& all() { return workers_; }
  const std::list<Worker>& all() const { return workers_; }
  // Those that take new attempts when they have room, and those that have it.
  const auto& accepting() const { return accepting_; }
  const auto& free() const { return free_; }
  const auto& free_to_reduce() const { return free_to_reduce_; }
  const auto& racks_with_free() const { return racks_with_free_; }
  // The accepting ones, and those that can only end jobs.
  const auto& taking_steps() const { return taking_steps_; }

  Host& host(HostId id);
  const Host& host(HostId id) const {
    return id < std::ssize(hosts_) ? hosts_[id] : hosts_.front();
  }
  const Rack& rack(RackId id) const {
    return id < std::ssize(racks_) ? racks_[id] : racks_.front();
  }

  const std::deque<Host>& hosts() const { return hosts_; }
  // Of its accepting workers. Placement reads many of these, so they lie
  // together.
  int SlotsOn(HostId id) const {
    return id < std::ssize(slots_on_) ? slots_on_[id] : 0;
  }

  // Hosts on which slots have come free since this set was last cleared.
  auto& freed_hosts() { return freed_hosts_; }

  int64_t accepting_slots() const { return accepting_slots_; }
  int accepting_hosts() const { return accepting_hosts_; }
  // Changes whenever a worker starts or stops accepting.
  int64_t version() const { return version_; }

 private:
  void SetAccepting(Worker& worker, bool accepting);
  void SetFree(Worker& worker, bool free);

  const Topology& topology_;
  std::list<Worker> workers_;
  absl::flat_hash_map<SessionId, std::list<Worker>::iterator> by_session_;
  absl::flat_hash_map<std::string, Worker*> by_id_;
  // The first of each stands for "none" and stays empty.
  std::deque<Host> hosts_{1};
  std::deque<Rack> racks_{1};
  std::vector<int> slots_on_;

  DenseSet<Worker, &Worker::accepting_position> accepting_;
  DenseSet<Worker, &Worker::steps_position> taking_steps_;
  DenseSet<Worker, &Worker::free_position> free_;
  DenseSet<Worker, &Worker::reduce_position> free_to_reduce_;
  DenseSet<Rack, &Rack::free_position> racks_with_free_;
  DenseSet<Host, &Host::freed_position> freed_hosts_;
  int64_t accepting_slots_ = 0;
  int accepting_hosts_ = 0;
  int64_t version_ = 0;
};

}  // namespace jobtracker

#endif  // SCHEDULER_CLUSTER_WORKER_REGISTRY_H_
