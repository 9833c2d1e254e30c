#ifndef SCHEDULER_EVENTS_ORDERS_H_
#define SCHEDULER_EVENTS_ORDERS_H_

#include <vector>

#include "base/time.h"
#include "scheduler/cluster/cluster.h"
#include "scheduler/job/job_in_progress.h"
#include "scheduler/workers/worker.h"
#include "splitmeta/ids.h"

namespace jobtracker {

// What a worker is told in answer to its heartbeat.
struct Orders {
  struct Launch {
    AttemptId id;
    const JobInProgress* job;
    bool is_ahead = false;
  };
  // The fields mean what those of the API's Commit do.
  struct Commit {
    AttemptId id;
    std::vector<AttemptId> revoked;
    bool job_commit_was_tried = false;
    Duration lease{};
  };

  std::vector<Launch> launches;
  std::vector<AttemptId> kills;
  std::vector<Commit> commits;
  std::vector<AttemptId> acknowledged;
  // Whether the worker should hear them now. Acknowledgements can mostly wait.
  bool urgent = false;
};

// The difference between what the worker last reported and what it should hold.
// Asking changes nothing, so a lost answer is simply given again. Empty for an
// unknown session.
Orders OrdersFor(const Cluster& cluster, SessionId session);

}  // namespace jobtracker

#endif  // SCHEDULER_EVENTS_ORDERS_H_
