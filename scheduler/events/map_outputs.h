// Where the maps' output is, for reduces, and what follows when it is lost.

#ifndef SCHEDULER_EVENTS_MAP_OUTPUTS_H_
#define SCHEDULER_EVENTS_MAP_OUTPUTS_H_

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "scheduler/cluster/cluster.h"
#include "scheduler/types.h"
#include "splitmeta/ids.h"

namespace jobtracker {

struct MapOutputPage {
  struct Output {
    TaskIndex map = 0;
    // Both are null for a map that has failed, and that the job tolerates.
    const Attempt* attempt = nullptr;
    const WorkerInfo* worker = nullptr;
  };

  std::vector<Output> outputs;
  size_t cursor = 0;
};

inline constexpr size_t kMapOutputsPerPage = 1000;

// The maps that have finished since `cursor`, which starts at 0. It ends early
// at a map whose failure is not yet stored.
MapOutputPage ListMapOutputs(Cluster& cluster, ScheduledJob& job,
                             size_t cursor);

// What a reduce says of a map's output that it cannot fetch.
struct FetchFailure {
  AttemptId map;
  std::string why;
  // If set, the map's worker did not answer this reduce. Otherwise it answered,
  // and the output is damaged or missing.
  std::optional<AttemptId> out_of_reach_of;
};

// Runs the map again, unless the job has already given up that attempt's
// output. If its worker only did not answer, either side may be at fault. Then
// the map runs again once the tracker or another worker finds the same; and a
// reduce that stays alone in finding it is moved, to try from elsewhere.
void OnFetchFailure(Cluster& cluster, ScheduledJob& job,
                    const FetchFailure& failure);

// A worker is gone. Its maps run again for the jobs that still have a reduce to
// start. Running reduces may have fetched them already, and will say if not.
void OnOutputsGone(Cluster& cluster, SessionId session, const std::string& why);

}  // namespace jobtracker

#endif  // SCHEDULER_EVENTS_MAP_OUTPUTS_H_
