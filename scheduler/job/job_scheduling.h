#ifndef SCHEDULER_JOB_JOB_SCHEDULING_H_
#define SCHEDULER_JOB_JOB_SCHEDULING_H_

#include <compare>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "absl/container/btree_map.h"
#include "absl/container/btree_set.h"
#include "base/time.h"
#include "scheduler/cluster/dense_set.h"
#include "scheduler/job/pending_maps.h"
#include "scheduler/job/task_durations.h"
#include "scheduler/types.h"
#include "splitmeta/ids.h"

namespace jobtracker {

struct Lane;
struct Queue;

// A job's place in its queue: the lowest is served first.
struct JobRank {
  double share = 0;
  int negated_priority = 0;
  JobId id;

  auto operator<=>(const JobRank&) const = default;
};

// Its place for a reduce slot. `is_early` means that maps have yet to finish.
struct ReduceRank {
  bool is_early = false;
  JobRank rank;

  auto operator<=>(const ReduceRank&) const = default;
};

// One worker's word that it cannot reach another's map output.
struct Complaint {
  SessionId witness = 0;
  // When it began to say so without a break, and when it last did.
  Time since;
  Time last;
};

// The scheduler's working notes on a job. None of them is stored.
struct JobScheduling {
  // The job launches nothing until this batch is stored, nor while
  // `recovering`.
  Batch gate = 0;
  bool recovering = false;
  // The batch that last had, or will have, news of it.
  Batch saved_in = 0;
  // Whether it had ended, and its outcome, when that was last acted on.
  std::optional<std::pair<bool, JobState>> wound_down_as;

  // Its share of the cluster. `Queues` keeps the second group.
  int64_t running_slots = 0;
  int64_t reserved_slots = 0;

  Queue* queue = nullptr;
  Lane* lane = nullptr;
  std::optional<JobRank> rank;  // Set while the job is ready for a slot.
  int64_t counted_running = 0;
  int64_t counted_reserved = 0;
  int64_t counted_pending = 0;

  // The same for reduce slots.
  int64_t running_reduces = 0;
  int64_t counted_reduces = 0;
  std::optional<ReduceRank> reduce_rank;
  // It has given up a reduce slot, and takes no more until its maps are done.
  bool has_yielded = false;
  // When other jobs may next be asked to give up reduce slots for it.
  Time claims_at;

  // A job that declines the free slots sleeps until this time, or until a slot
  // comes free on a host with its data.
  std::optional<Time> asleep_until;
  int64_t counted_asleep = 0;  // Its part of Cluster::slots_awaited.
  // Since when it has found no slot on its data.
  std::optional<Time> waiting_since;

  // Hosts that have fresh maps and may have a free slot. While `watching`,
  // freed hosts are added; otherwise each round looks for them anew.
  DenseSet<HostMaps, &HostMaps::offer_position> offers;
  bool watching = false;
  int64_t offers_round = -1;
  int64_t offers_version = -1;
  size_t cursor = 0;
  // The last round in which moving other maps could not make room for it.
  int64_t unmatchable_round = -1;

  // How far the search for maps with no worker on any of their hosts has come.
  MapIndex sweep_position = 0;
  int64_t sweep_version = -1;

  absl::btree_map<HostId, int> failures_on_host;
  absl::btree_set<HostId> bad_hosts;
  // False while avoiding `bad_hosts` would leave too little of the cluster.
  bool avoids_bad_hosts = false;
  // By the worker that is said to be out of reach.
  absl::btree_map<SessionId, Complaint> complaints;
  // Workers whose map output reduces cannot get, or that do not find the job's
  // output, and whether the job's tasks have somewhere else to go.
  absl::btree_set<SessionId> bad_workers;
  bool avoids_bad_workers = false;

  // The hosts of the workers that do not find the job's output, by worker ID.
  absl::btree_map<std::string, std::string> workers_without_output;

  JobDurations durations;
  // When next to look for stragglers, once nothing is pending.
  std::optional<Time> speculate_at;
};

}  // namespace jobtracker

#endif  // SCHEDULER_JOB_JOB_SCHEDULING_H_
