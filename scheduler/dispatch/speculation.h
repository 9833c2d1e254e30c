#ifndef SCHEDULER_DISPATCH_SPECULATION_H_
#define SCHEDULER_DISPATCH_SPECULATION_H_

#include "scheduler/placement/placer.h"

namespace jobtracker {

// Gives slots that no pending map wanted to second attempts at stragglers: maps
// that have run much longer than their stage's finished maps did.
void Speculate(Placer& placer);

}  // namespace jobtracker

#endif  // SCHEDULER_DISPATCH_SPECULATION_H_
