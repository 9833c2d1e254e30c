#ifndef SCHEDULER_DISPATCH_LAUNCH_AHEAD_H_
#define SCHEDULER_DISPATCH_LAUNCH_AHEAD_H_

#include "scheduler/placement/placer.h"

namespace jobtracker {

// For maps that take about as long as a call to the tracker. Gives a few more
// to each full worker that has just finished one. It starts those as its slots
// come free, or gives them back if that takes long. Call it once all free slots
// have been offered.
void LaunchAhead(Placer& placer);

}  // namespace jobtracker

#endif  // SCHEDULER_DISPATCH_LAUNCH_AHEAD_H_
