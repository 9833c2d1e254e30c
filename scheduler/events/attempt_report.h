#ifndef SCHEDULER_EVENTS_ATTEMPT_REPORT_H_
#define SCHEDULER_EVENTS_ATTEMPT_REPORT_H_

#include <string>

#include "base/time.h"
#include "scheduler/cluster/cluster.h"
#include "scheduler/types.h"
#include "scheduler/workers/worker.h"
#include "splitmeta/ids.h"

namespace jobtracker {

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
  InputRead read;
  Resources resources;
  int64_t memory_limit = 0;  // Those resources' memory, in bytes.
  Usage usage;
  bool out_of_memory = false;
  bool is_ahead = false;
};

// Acts on what a worker says of one attempt that the scheduler knows it to
// hold. May move from the report's message.
void ApplyReport(Cluster& cluster, Worker& worker, const HeldAttempt& held,
                 AttemptReport& report);

}  // namespace jobtracker

#endif  // SCHEDULER_EVENTS_ATTEMPT_REPORT_H_
