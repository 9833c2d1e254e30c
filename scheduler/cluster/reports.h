// What a worker's heartbeat says, and what it is told in return.

#ifndef SCHEDULER_CLUSTER_REPORTS_H_
#define SCHEDULER_CLUSTER_REPORTS_H_

#include <string>
#include <vector>

#include "base/time.h"
#include "scheduler/types.h"
#include "splitmeta/ids.h"

namespace jobtracker {

struct Cluster;
class JobInProgress;
struct Worker;

// The fields mean what those of the API's AttemptReport do.
struct AttemptReport {
  AttemptId id;
  AttemptState state = AttemptState::kRunning;
  int slots = 0;
  float progress = 0;
  Duration elapsed{};
  Duration idle{};
  std::string message;
  Counters counters;
  bool worker_at_fault = false;
  bool output_missing = false;
  bool job_committed = false;
  bool failure_is_permanent = false;
};

struct Orders {
  struct Launch {
    AttemptId id;
    const JobInProgress* job;
  };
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

// Brings the tracker's view of a worker in line with a full report of what the
// worker holds.
void ApplyReports(Cluster& cluster, Worker& worker,
                  std::vector<AttemptReport> reports);

// The difference between what the worker last reported and what it should hold.
// Asking changes nothing, so a lost answer is simply given again.
Orders OrdersFor(const Cluster& cluster, const Worker& worker);

}  // namespace jobtracker

#endif  // SCHEDULER_CLUSTER_REPORTS_H_
