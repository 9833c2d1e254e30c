// Where the maps' output is, for reduces, and what follows when it is lost.

#ifndef SCHEDULER_MAP_OUTPUTS_H_
#define SCHEDULER_MAP_OUTPUTS_H_

#include <string>
#include <vector>

#include "scheduler/cluster.h"

namespace jobtracker {

struct MapOutputPage {
  struct Output {
    MapIndex map = 0;
    // Both are null for a map that the job does without.
    const Attempt* attempt = nullptr;
    const WorkerInfo* worker = nullptr;
  };

  std::vector<Output> outputs;
  size_t cursor = 0;
};

inline constexpr size_t kMapOutputsPerPage = 1000;

// The maps that have finished since `cursor`, which starts at 0. It ends early
// at a map whose failure is not yet stored.
MapOutputPage ListMapOutputs(Cluster& cluster, JobInProgress& job,
                             size_t cursor);

// Runs the map again, unless that is no news.
void OnFetchFailure(Cluster& cluster, JobInProgress& job, const AttemptId& map,
                    std::string why);

// Runs again the maps that a reduce is sure to miss. Reduces that are running
// may have fetched the others already, and will say if they have not.
void OnOutputsGone(Cluster& cluster, SessionId session, const std::string& why);

}  // namespace jobtracker

#endif  // SCHEDULER_MAP_OUTPUTS_H_
