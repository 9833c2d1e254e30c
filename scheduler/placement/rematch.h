#ifndef SCHEDULER_PLACEMENT_REMATCH_H_
#define SCHEDULER_PLACEMENT_REMATCH_H_

#include <optional>

#include "scheduler/cluster/scheduled_job.h"
#include "scheduler/placement/placer.h"

namespace jobtracker {

// Frees a slot on a host that holds one of the stage's fresh maps, by moving
// maps launched in this round to other hosts that are as good for them. This is
// the augmenting path of bipartite matching: repeated until it fails, it puts
// as many maps on their data as any assignment could.
std::optional<Match> MakeRoomOnData(ScheduledStage& stage, Placer& placer);

}  // namespace jobtracker

#endif  // SCHEDULER_PLACEMENT_REMATCH_H_
