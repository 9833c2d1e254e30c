#ifndef SCHEDULER_DISPATCH_SPECULATION_H_
#define SCHEDULER_DISPATCH_SPECULATION_H_

#include "scheduler/placement/placer.h"

namespace jobtracker {

// Gives slots that no pending map wanted to maps that are recalled to their
// data, and to second attempts at stragglers: maps that have run much longer
// than the cost model expects.
void Speculate(Placer& placer);

}  // namespace jobtracker

#endif  // SCHEDULER_DISPATCH_SPECULATION_H_
