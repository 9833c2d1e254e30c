// Where the maps' output is, for reduces, and what follows when it is lost.

#ifndef SCHEDULER_JOB_MAP_OUTPUTS_H_
#define SCHEDULER_JOB_MAP_OUTPUTS_H_

#include <string>
#include <vector>

#include "scheduler/cluster/cluster.h"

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

// The map's output is damaged or missing. Runs it again, unless that is no
// news.
void OnFetchFailure(Cluster& cluster, JobInProgress& job, const AttemptId& map,
                    std::string why);

// A reduce gets no answer from the map's worker. Either may be at fault, so the
// map runs again only when the tracker or another worker finds the same. A
// reduce that stays alone with its word is moved, to try from elsewhere.
void OnOutOfReach(Cluster& cluster, JobInProgress& job, const AttemptId& reduce,
                  const AttemptId& map, std::string why);

// Runs again the maps that a reduce is sure to miss. Reduces that are running
// may have fetched the others already, and will say if they have not.
void OnOutputsGone(Cluster& cluster, SessionId session, const std::string& why);

}  // namespace jobtracker

#endif  // SCHEDULER_JOB_MAP_OUTPUTS_H_
